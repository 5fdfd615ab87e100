// Package codec compresses whole files as Hadoop's codecs do, and the blocks inside Parquet, Avro and ORC files.
package codec

import (
	"fmt"
	"strings"

	"github.com/sqimport/sqimport/schema"
)

var extensions = map[schema.Codec]string{
	schema.Gzip: ".gz", schema.Deflate: ".deflate", schema.Bzip2: ".bz2", schema.Snappy: ".snappy", schema.Zstd: ".zst", schema.LZ4: ".lz4",
}

var aliases = map[string]schema.Codec{
	"none": schema.Uncompressed, "uncompressed": schema.Uncompressed, "null": schema.Uncompressed,
	"default": schema.Deflate, "zlib": schema.Deflate, "zstandard": schema.Zstd,
}

// Parse reads a codec's short name or its Hadoop class name, in any letter case.
func Parse(name string) (schema.Codec, error) {
	short := strings.ToLower(name)
	if strings.HasSuffix(short, "codec") {
		short = strings.TrimSuffix(short[strings.LastIndexByte(short, '.')+1:], "codec")
	}
	if c, ok := aliases[short]; ok {
		return c, nil
	}
	if _, ok := extensions[schema.Codec(short)]; ok {
		return schema.Codec(short), nil
	}
	if short == "lzo" || short == "lzop" {
		return "", fmt.Errorf("the LZO codec %q is not supported; snappy is the nearest in speed and size", name)
	}
	return "", fmt.Errorf("unknown compression codec %q; choose gzip, deflate, bzip2, snappy, lz4, zstd or none", name)
}

// Extension returns the ending by which Hadoop recognises a file that c compressed, or "".
func Extension(c schema.Codec) string { return extensions[c] }

// OfFile returns the codec that a file's name calls for.
func OfFile(name string) (schema.Codec, error) {
	for c, extension := range extensions {
		if strings.HasSuffix(name, extension) {
			return c, nil
		}
	}
	if strings.HasSuffix(name, ".lzo") || strings.HasSuffix(name, ".lzo_deflate") {
		return Parse("lzo")
	}
	return schema.Uncompressed, nil
}
