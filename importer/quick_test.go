//go:build !slow

package importer

const (
	propertyRounds = 52
	faultStride    = 9
)
