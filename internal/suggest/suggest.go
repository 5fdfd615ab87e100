// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"strings"

	"github.com/xrash/smetrics"
)

// Hint returns a clause that offers the known name nearest to a misspelt one, or "" if none is near.
func Hint(name string, known []string) string {
	best, least := "", len(name)/3+2
	for _, k := range known {
		if d := smetrics.WagnerFischer(strings.ToLower(name), strings.ToLower(k), 1, 1, 1); d < least && d < len(name) {
			best, least = k, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}
