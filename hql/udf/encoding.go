package udf

import (
	"crypto/md5"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"hash/crc32"
	"strconv"
	"strings"
)

func encodingFunctions() []Function {
	return []Function{
		{Names: "hex", Signatures: "bigint -> string | string -> string | binary -> string", Help: "A number or bytes in hexadecimal.", Row: func(r *Row) {
			if r.args[0].Type.Kind.IsInteger() {
				r.setStr(strings.ToUpper(strconv.FormatUint(uint64(r.int(0)), 16)))
			} else {
				r.setStr(strings.ToUpper(hex.EncodeToString(r.bytes(0))))
			}
		}},
		{Names: "unhex", Signatures: "string -> binary", Help: "The bytes that hexadecimal digits spell.", Row: func(r *Row) {
			if decoded, err := hex.DecodeString("0"[:len(r.str(0))%2] + r.str(0)); err == nil {
				r.out.AppendBytes(decoded)
			}
		}},
		{Names: "bin", Signatures: "bigint -> string", Help: "A number in binary.", Row: func(r *Row) { r.setStr(strconv.FormatUint(uint64(r.int(0)), 2)) }},
		{Names: "base64", Signatures: "binary -> string", Help: "Bytes in base 64.", Row: func(r *Row) { r.setAppended(base64.StdEncoding.AppendEncode(r.out.Bytes, r.bytes(0))) }},
		{Names: "unbase64", Signatures: "string -> binary", Help: "The bytes that base 64 spells. Other characters are passed over.", Row: unbase64},
		{Names: "md5", Signatures: "binary -> string", Help: "The MD5 digest, in hexadecimal.", Row: func(r *Row) {
			digest := md5.Sum(r.bytes(0))
			r.setAppended(hex.AppendEncode(r.out.Bytes, digest[:]))
		}},
		{Names: "sha1 sha", Signatures: "binary -> string", Help: "The SHA-1 digest, in hexadecimal.", Row: func(r *Row) {
			digest := sha1.Sum(r.bytes(0))
			r.setAppended(hex.AppendEncode(r.out.Bytes, digest[:]))
		}},
		{Names: "crc32", Signatures: "binary -> bigint", Help: "The CRC-32 checksum.", Row: func(r *Row) { r.setInt(int64(crc32.ChecksumIEEE(r.bytes(0)))) }},
	}
}

func unbase64(r *Row) {
	text, _, _ := strings.Cut(r.str(0), "=")
	text = strings.Map(func(c rune) rune {
		switch {
		case c == '-':
			return '+'
		case c == '_':
			return '/'
		case c == '+' || c == '/' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z':
			return c
		}
		return -1
	}, text)
	decoded, _ := base64.RawStdEncoding.DecodeString(text) // a lone last digit holds no byte
	r.out.AppendBytes(decoded)
}
