// Package sdk has no code. Its tests build the packages for TypeScript and Python, install them
// outside the checkout, and run their tests and the code of docs/sdk.md against pombo.
package sdk
