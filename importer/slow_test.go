//go:build slow

package importer

const (
	propertyRounds = 600
	faultStride    = 1
)
