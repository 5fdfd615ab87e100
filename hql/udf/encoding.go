package udf

import (
	"bytes"
	"crypto/aes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"math"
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
		{Names: "sha2", Signatures: "binary, int -> string", Help: "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal.", Row: func(r *Row) {
			if start := sha2[r.int(1)]; start != nil {
				h := start()
				h.Write(r.bytes(0))
				r.setAppended(hex.AppendEncode(r.out.Bytes, h.Sum(nil)))
			}
		}},
		{Names: "hash", Signatures: "any, any... -> int", Help: "Hive's 32-bit hash of the arguments.", SeesNulls: true, Row: func(r *Row) {
			var h int32
			for i := range r.args {
				h = 31*h + javaHash(r.entry(i))
			}
			r.setInt(int64(h))
		}},
		{Names: "encode", Signatures: "text, text -> binary", Help: "Text as bytes in a character set such as UTF-16 or ISO-8859-1. As in Hive, a character that the set lacks is an error if the set is a constant, and ? otherwise.", Bind: recode(encodeText)},
		{Names: "decode", Signatures: "binary, text -> string", Help: "The inverse of encode.", Bind: recode(decodeText)},
		{Names: "aes_encrypt", Signatures: "binary, binary -> binary", Help: "AES in ECB mode with PKCS#5 padding. NULL unless the key has 16, 24 or 32 bytes.", Row: aesEncrypt},
		{Names: "aes_decrypt", Signatures: "binary, binary -> binary", Help: "The inverse of aes_encrypt.", Row: aesDecrypt},
		{Names: "conv", Signatures: "string, int, int -> string", Help: "A number in another base, as an unsigned 64-bit one unless that base is negative.", Row: convertBase},
		{Names: "crc32", Signatures: "binary -> bigint", Help: "The CRC-32 checksum.", Row: func(r *Row) { r.setInt(int64(crc32.ChecksumIEEE(r.bytes(0)))) }},
	}
}

var sha2 = map[int64]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}

func aesEncrypt(r *Row) {
	block, err := aes.NewCipher(r.bytes(1))
	if err != nil {
		return
	}
	padding := aes.BlockSize - len(r.bytes(0))%aes.BlockSize
	data := append(bytes.Clone(r.bytes(0)), bytes.Repeat([]byte{byte(padding)}, padding)...)
	for i := 0; i < len(data); i += aes.BlockSize {
		block.Encrypt(data[i:], data[i:])
	}
	r.out.AppendBytes(data)
}

func aesDecrypt(r *Row) {
	block, err := aes.NewCipher(r.bytes(1))
	data := bytes.Clone(r.bytes(0))
	if err != nil || len(data) == 0 || len(data)%aes.BlockSize != 0 {
		return
	}
	for i := 0; i < len(data); i += aes.BlockSize {
		block.Decrypt(data[i:], data[i:])
	}
	padding := data[len(data)-1]
	if plain, ok := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding))); ok && padding-1 < aes.BlockSize {
		r.out.AppendBytes(plain)
	}
}

// convertBase reads digits up to the first that the base lacks, and saturates on overflow.
func convertBase(r *Row) {
	from, to := r.int(1), r.int(2)
	if from < 2 || from > 36 || max(to, -to) < 2 || max(to, -to) > 36 || r.str(0) == "" {
		return
	}
	digits, negative := strings.CutPrefix(r.str(0), "-")
	if end := strings.IndexFunc(digits, func(c rune) bool {
		_, err := strconv.ParseUint(string(c), int(from), 8)
		return err != nil
	}); end >= 0 {
		digits = digits[:end]
	}
	n, _ := strconv.ParseUint("0"+digits, int(from), 64)
	switch {
	case negative && to > 0 && n > math.MaxInt64:
		n = math.MaxUint64
	case negative && to > 0:
		n = -n
	case to < 0 && n > math.MaxInt64:
		n, negative = -n, true
	}
	r.setStr("-"[:boolInt(negative && to < 0)] + strings.ToUpper(strconv.FormatUint(n, int(max(to, -to)))))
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
