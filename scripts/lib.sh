# shellcheck shell=sh
# What the scripts share: messages, and installing system packages.

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

# have succeeds if any of the named commands is on PATH.
have() {
	for candidate in "$@"; do
		command -v "$candidate" >/dev/null && return
	done
	return 1
}

require_go() {
	have go || die "Go is not on PATH: install it from https://go.dev/dl/"
}

# Most systems package an older Node.js, so it is not installed here.
require_node() {
	{ have node && have npm && [ "$(node -p 'parseInt(process.versions.node)')" -ge 26 ]; } ||
		die "Node.js 26 or later is not on PATH: install it from https://nodejs.org/"
}

as_root() {
	if [ "$(id -u)" -eq 0 ]; then
		"$@"
	elif have sudo; then
		sudo "$@"
	else
		die "there is no sudo here: as root, run: $*"
	fi
}

package_manager() {
	for manager in apt-get dnf apk pacman brew; do
		if have "$manager"; then
			echo "$manager"
			return
		fi
	done
	return 1
}

# packages_for TOOL MANAGER prints what that package manager calls the tool.
packages_for() {
	case $1/$2 in
	Redis/apt-get) echo redis-server ;;
	Redis/pacman) echo valkey ;;
	Redis/*) echo redis ;;
	PostgreSQL/dnf) echo postgresql-server ;;
	PostgreSQL/*) echo postgresql ;;
	Chromium/brew) echo --cask google-chrome ;;
	Chromium/*) echo chromium ;;
	Firefox/brew) echo --cask firefox ;;
	Firefox/apt-get | Firefox/apk) echo firefox-esr ;;
	Firefox/*) echo firefox ;;
	Python/pacman) echo python ;;
	Python/*) echo python3 ;;
	nginx/*) echo nginx ;;
	OpenSSL/*) echo openssl ;;
	curl/*) echo curl ;;
	PgBouncer/*) echo pgbouncer ;;
	SQLite/apt-get) echo sqlite3 ;;
	SQLite/*) echo sqlite ;;
	bash-completion/*) echo bash-completion ;;
	GCC/apt-get) echo gcc libc6-dev ;;
	GCC/apk) echo gcc musl-dev ;;
	GCC/*) echo gcc ;;
	esac
}

# install_tool TOOL installs one of the tools that packages_for knows.
install_tool() {
	manager=$(package_manager) || die "$1 is missing, and so is a package manager that this script knows: install $1, then try again"
	packages=$(packages_for "$1" "$manager")
	say "$1 is missing: installing $packages with $manager"
	# shellcheck disable=SC2086 # One word for each package.
	case $manager in
	apt-get) apt_install $packages ;;
	dnf) as_root dnf install -y $packages ;;
	apk) as_root apk add $packages ;;
	pacman) as_root pacman -S --needed --noconfirm $packages ;;
	brew) brew install $packages ;;
	esac >&2
}

apt_install() {
	if [ -z "${apt_updated:-}" ]; then
		# One unreachable source must not stop an install from the others.
		as_root apt-get update -qq || say "apt-get update failed: trying the package lists as they are"
		apt_updated=yes
	fi
	new_services=
	for package in "$@"; do
		[ -e "/etc/init.d/$package" ] || new_services="$new_services $package"
	done
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"

	# Of these package managers only apt starts what it installs. pombo and its
	# tests run private servers, so nothing would use the system's.
	for service in $new_services; do
		[ -e "/etc/init.d/$service" ] || continue
		say "turning off the $service system service, which pombo does not use"
		as_root invoke-rc.d "$service" stop || say "could not stop $service"
		as_root update-rc.d "$service" disable || say "could not disable $service"
	done
}

ensure_redis() {
	have redis-server valkey-server || install_tool Redis
}

# use_postgres leaves PATH with a postgres and an initdb from one directory.
# Most systems keep them off PATH, or link only one of the two.
use_postgres() {
	if have initdb && [ "$(command -v postgres)" = "$(dirname "$(command -v initdb)")/postgres" ]; then
		return
	fi
	for dir in /usr/lib/postgresql/*/bin /usr/libexec/postgresql* /usr/pgsql-*/bin \
		/opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin \
		/home/linuxbrew/.linuxbrew/opt/postgresql*/bin; do
		if [ -x "$dir/initdb" ] && [ -x "$dir/postgres" ]; then
			PATH=$dir:$PATH
			return
		fi
	done
	return 1
}

ensure_postgres() {
	use_postgres && return
	install_tool PostgreSQL
	use_postgres || die "PostgreSQL is installed, but initdb was not found: add its directory to PATH"
}
