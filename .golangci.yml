version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars

  settings:
    depguard:
      rules:
        signing:
          list-mode: strict
          files: ["**/signing/*.go", "!$test"]
          allow: [$gostd]
        # What users import must not pull the server into their builds.
        # Stores that need a driver live in receiverkit's sub-packages.
        libraries:
          list-mode: lax
          files: ["**/receiverkit/*.go", "**/client/*.go", "!$test"]
          allow:
            - github.com/pombo/pombo/client
            - github.com/pombo/pombo/receiverkit$
            - github.com/pombo/pombo/signing
          deny:
            - { pkg: github.com/gorilla/mux, desc: only the server may depend on it }
            - { pkg: github.com/hibiken/asynq, desc: only the server may depend on it }
            - { pkg: github.com/redis/go-redis, desc: only the server and stores may depend on it }
            - { pkg: github.com/pombo/pombo, desc: libraries must not import the server }
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming

  exclusions:
    presets:
      - std-error-handling # Close, Flush, fmt.Fprint and os.Remove
    paths:
      - node_modules

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/pombo/pombo]
  exclusions:
    paths:
      - node_modules

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
