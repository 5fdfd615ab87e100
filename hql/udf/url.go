package udf

import (
	"slices"
	"strconv"
	"strings"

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

// urlPart returns a part of a URL as java.net.URL finds it, which knows only a few protocols.
func urlPart(url, part string) (text string, ok bool) {
	protocol, rest, ok := strings.Cut(strings.TrimFunc(url, func(c rune) bool { return c <= ' ' }), ":")
	if protocol = strings.ToLower(protocol); !ok || !slices.Contains([]string{"http", "https", "ftp", "file", "jar", "mailto"}, protocol) {
		return "", false
	}
	file, ref, hasRef := strings.Cut(rest, "#")
	var authority string
	file, hasAuthority := strings.CutPrefix(file, "//")
	if hasAuthority {
		end := strings.IndexAny(file, "/?")
		if end < 0 {
			end = len(file)
		}
		authority, file = file[:end], file[end:]
	}
	user, host, hasUser := strings.Cut(authority, "@")
	if !hasUser {
		host = authority
	} else if strings.Contains(host, "@") {
		host, hasUser = "", false
	}
	address := strings.IndexByte(host, ']') + 1
	if name, port, _ := strings.Cut(host[address:], ":"); port == "" || isPort(port) {
		host = host[:address+len(name)]
	} else {
		return "", false
	}
	path, query, hasQuery := strings.Cut(file, "?")
	switch part {
	case "PROTOCOL":
		return protocol, true
	case "AUTHORITY":
		return authority, hasAuthority
	case "USERINFO":
		return user, hasUser
	case "HOST":
		return host, true
	case "FILE":
		return file, true
	case "PATH":
		return path, true
	case "QUERY":
		return query, hasQuery
	}
	return ref, hasRef && part == "REF"
}

func isPort(text string) bool {
	port, err := strconv.ParseInt(text, 10, 32)
	return err == nil && port >= -1
}

func appendURLPart(out *batch.Vector, url, part string) {
	part, key, keyed := strings.Cut(part, ":")
	text, ok := urlPart(url, part)
	if keyed && ok {
		_, text, ok = strings.Cut("&"+text, "&"+key+"=")
		text, _, _ = strings.Cut(text, "&")
	}
	if ok && (!keyed || part == "QUERY") {
		appendString(out, text)
	} else {
		out.AppendNull()
	}
}
