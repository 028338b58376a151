// This file keeps ./... out of node_modules, where one package ships Go code.
module typescript
