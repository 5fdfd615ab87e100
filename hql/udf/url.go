package udf

import (
	"regexp"
	"strings"
	"sync"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/internal/batch"
)

func urlFunctions() []Function {
	return []Function{
		{Names: "parse_url", Signatures: "string, string, string? -> string", Help: "A URL's HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or the value of a key in its QUERY.",
			Row: func(r *Row) {
				part := r.str(1)
				if r.has(2) {
					part += ":" + r.str(2)
				}
				appendURLPart(r.out, r.str(0), part)
			}},
		{Names: "parse_url_tuple", Kind: Table, Signatures: "string, string, string...", Help: "One row with several parts of a URL. QUERY:key is the value of a key.",
			Bind: func(c *Call) plan.Expr {
				return c.tuple(func(r *Row, cells []batch.Vector) {
					for i := range cells {
						appendURLPart(&cells[i], r.str(0), r.str(i+1))
					}
				})
			}},
	}
}

// urlPattern has a group for each part, for the protocols that java.net.URL knows.
var urlPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^\s*(?P<PROTOCOL>https?|ftp|file|jar|mailto):(?://(?P<AUTHORITY>(?:(?P<USERINFO>[^/?#@]*)@)?(?P<HOST>\[[^\]]*\]|[^/?#:]*)(?::\d*)?))?` +
		`(?P<FILE>(?P<PATH>[^?#]*?)(?:\?(?P<QUERY>[^#]*?))?)(?:#(?P<REF>.*?))?\s*$`)
})

func appendURLPart(out *batch.Vector, url, part string) {
	part, key, keyed := strings.Cut(part, ":")
	match, group := urlPattern().FindStringSubmatchIndex(url), urlPattern().SubexpIndex(part)
	if match == nil || group < 0 || match[2*group] < 0 || keyed && part != "QUERY" {
		out.AppendNull()
		return
	}
	text := url[match[2*group]:match[2*group+1]]
	if part == "PROTOCOL" {
		text = strings.ToLower(text)
	}
	if keyed {
		if _, text, keyed = strings.Cut("&"+text, "&"+key+"="); !keyed {
			out.AppendNull()
			return
		}
		text, _, _ = strings.Cut(text, "&")
	}
	appendString(out, text)
}
