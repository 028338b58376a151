package sqldb

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgtype"
)

// This file writes arrays in PostgreSQL's binary format. pgx would do it by reflection,
// into a buffer that it copies each time it grows, which costs a thirtieth of a delivery.

type valueType struct {
	name          string
	oid, arrayOID uint32
}

var (
	bigintType = valueType{"bigint", pgtype.Int8OID, pgtype.Int8ArrayOID}
	textType   = valueType{"text", pgtype.TextOID, pgtype.TextArrayOID}
	byteaType  = valueType{"bytea", pgtype.ByteaOID, pgtype.ByteaArrayOID}
)

func typeOf(value any) valueType {
	switch value.(type) {
	case int64:
		return bigintType
	case string:
		return textType
	}
	return byteaType
}

// passArraysThrough makes pgx send the bytes of an array as they are.
func passArraysThrough(types *pgtype.Map) {
	for _, t := range []valueType{bigintType, textType, byteaType} {
		types.RegisterType(&pgtype.Type{Name: t.name + "[]", OID: t.arrayOID, Codec: pgtype.ByteaCodec{}})
	}
}

// arraysOf turns the inputs into one array for each parameter.
func arraysOf(inputs Inputs) []any {
	arrays := make([]any, len(inputs[0]))
	for i, first := range inputs[0] {
		const dimensions, flags, firstIndex = 1, 0, 1
		header := [...]uint32{dimensions, flags, typeOf(first).oid, uint32(len(inputs)), firstIndex}
		size := 4*len(header) + 12*len(inputs)
		for _, args := range inputs {
			bytes, _ := args[i].([]byte)
			size += len(bytes)
		}
		array := make([]byte, 0, size)
		for _, word := range header {
			array = binary.BigEndian.AppendUint32(array, word)
		}
		for _, args := range inputs {
			array = appendElement(array, args[i])
		}
		arrays[i] = array
	}
	return arrays
}

// appendElement writes a value after its length.
func appendElement(array []byte, value any) []byte {
	const null = 1<<32 - 1
	switch value := value.(type) {
	case int64:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(array, 8), uint64(value))
	case string:
		value = validText(value)
		return append(binary.BigEndian.AppendUint32(array, uint32(len(value))), value...)
	case []byte:
		if value != nil {
			return append(binary.BigEndian.AppendUint32(array, uint32(len(value))), value...)
		}
	}
	return binary.BigEndian.AppendUint32(array, null)
}
