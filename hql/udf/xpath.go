package udf

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/xpath"

	"github.com/sqimport/sqimport/hql/plan"
	"github.com/sqimport/sqimport/schema"
)

func xpathFunctions() []Function {
	functions := []Function{
		{Names: "xpath", Signatures: "string, string -> array<string>", Help: "The text nodes and attributes that an XPath 1.0 expression selects. An expression that is not valid is an error, where Hive finds nothing.", Bind: withXPath("", selectedValues)},
		{Names: "xpath_string", Signatures: "string, string -> string", Help: "The expression as a string: the text of the first node, or empty.",
			Bind: withXPath("string", func(r *Row, path *xpath.Expr, root *xmlCursor) { r.setStr(path.Evaluate(root).(string)) })},
		{Names: "xpath_boolean", Signatures: "string, string -> boolean", Help: "Whether the expression is true or selects a node.",
			Bind: withXPath("boolean", func(r *Row, path *xpath.Expr, root *xmlCursor) { r.setBool(path.Evaluate(root).(bool)) })},
	}
	for _, f := range [][2]string{{"short", "smallint"}, {"int", "int"}, {"long", "bigint"}, {"float", "float"}, {"double xpath_number", "double"}} {
		functions = append(functions, Function{Names: "xpath_" + f[0], Signatures: "string, string -> " + f[1],
			Help: "The expression as a number. What is no number gives NaN, or 0 as an integer.", Bind: withXPath("", xpathNumber)})
	}
	return functions
}

// withXPath binds a body that gets the path inside a call of an XPath function, if one is named.
func withXPath(function string, body func(*Row, *xpath.Expr, *xmlCursor)) func(*Call) plan.Expr {
	// A compiled expression keeps state while it runs, so threads cannot share one.
	compile := func(path string) (*sync.Pool, error) {
		if _, err := xpath.Compile(path); err != nil {
			if path == "" {
				err = nil
			}
			return nil, err
		}
		if function != "" {
			path = function + "(" + path + ")"
		}
		return &sync.Pool{New: func() any { return xpath.MustCompile(path) }}, nil
	}
	return withCompiled(compile, func(r *Row, paths *sync.Pool) {
		if paths == nil || r.str(0) == "" {
			if r.out.Type.Kind == schema.Array {
				r.out.EndEntry()
			}
			return
		}
		root, err := parseXML(r.str(0))
		if err != nil {
			r.fail("the document is not valid: %v", err)
			return
		}
		defer func() {
			if problem := recover(); problem != nil { // how the library reports an operand of the wrong type
				r.fail("cannot evaluate %s: %v", r.str(1), problem)
			}
		}()
		path := paths.Get().(*xpath.Expr)
		body(r, path, &xmlCursor{root})
		paths.Put(path)
	})
}

func selectedValues(r *Row, path *xpath.Expr, root *xmlCursor) {
	nodes, ok := path.Evaluate(root).(*xpath.NodeIterator)
	if !ok {
		r.fail("%s selects no nodes; use xpath_string", r.str(1))
		return
	}
	for _, node := range inDocumentOrder(nodes) {
		if node.kind != xpath.ElementNode && node.kind != xpath.RootNode {
			appendString(&r.out.Children[0], node.text)
		}
	}
	r.out.EndEntry()
}

func xpathNumber(r *Row, path *xpath.Expr, root *xmlCursor) {
	n, text := math.NaN(), ""
	switch result := path.Evaluate(root).(type) {
	case float64:
		n = result
	case bool:
		n = float64(boolInt(result))
	case string:
		text = result
	case *xpath.NodeIterator:
		if nodes := inDocumentOrder(result); len(nodes) > 0 {
			text = (&xmlCursor{nodes[0]}).Value()
		}
	}
	if text = strings.TrimSpace(text); strings.Trim(text, "-.0123456789") == "" {
		if parsed, err := strconv.ParseFloat(text, 64); err == nil {
			n = parsed
		}
	}
	if k := r.out.Type.Kind; k.IsInteger() {
		r.setInt(truncate(n, k))
	} else {
		appendFloat(r.out, n)
	}
}
