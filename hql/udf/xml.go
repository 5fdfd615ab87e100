package udf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/antchfx/xpath"
)

const maxXMLDepth = 1000

// xmlNode keeps white space and does not resolve namespaces, like the parser that Hive uses.
type xmlNode struct {
	kind                 xpath.NodeType
	name                 xml.Name
	text                 string
	parent               *xmlNode
	children, attributes []*xmlNode
	index, order         int // among its siblings, and in the document
}

func parseXML(text string) (*xmlNode, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	at, count, depth, roots := &xmlNode{kind: xpath.RootNode}, 0, 0, 0
	add := func(to *[]*xmlNode, n *xmlNode) *xmlNode {
		count++
		n.parent, n.index, n.order = at, len(*to), count
		*to = append(*to, n)
		return n
	}
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			if depth > 0 || roots != 1 {
				return nil, errors.New("it must be one closed element")
			}
			return at, nil
		} else if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			roots += int(boolInt(depth == 0))
			if depth++; depth > maxXMLDepth {
				return nil, fmt.Errorf("it nests more than %d deep", maxXMLDepth)
			}
			at = add(&at.children, &xmlNode{kind: xpath.ElementNode, name: t.Name})
			for _, a := range t.Attr {
				add(&at.attributes, &xmlNode{kind: xpath.AttributeNode, name: a.Name, text: a.Value})
			}
		case xml.EndElement:
			if t.Name != at.name {
				return nil, fmt.Errorf("</%s> closes nothing", t.Name.Local)
			}
			at, depth = at.parent, depth-1
		case xml.CharData:
			if depth > 0 {
				add(&at.children, &xmlNode{kind: xpath.TextNode, text: string(t)})
			} else if strings.TrimSpace(string(t)) != "" {
				return nil, errors.New("it has text outside its element")
			}
		case xml.Comment:
			add(&at.children, &xmlNode{kind: xpath.CommentNode, text: strings.ToValidUTF8(string(t), "\ufffd")})
		}
	}
}

func inDocumentOrder(selected *xpath.NodeIterator) (nodes []*xmlNode) {
	for selected.MoveNext() {
		nodes = append(nodes, selected.Current().(*xmlCursor).at)
	}
	slices.SortFunc(nodes, func(a, b *xmlNode) int { return a.order - b.order })
	return slices.Compact(nodes)
}

func (n *xmlNode) appendText(dst []byte) []byte {
	for _, child := range n.children {
		if child.kind != xpath.CommentNode {
			dst = child.appendText(dst)
		}
	}
	return append(dst, n.text...)
}

// xmlCursor is an xpath.NodeNavigator.
type xmlCursor struct{ at *xmlNode }

func (c *xmlCursor) NodeType() xpath.NodeType  { return c.at.kind }
func (c *xmlCursor) LocalName() string         { return c.at.name.Local }
func (c *xmlCursor) Prefix() string            { return c.at.name.Space }
func (c *xmlCursor) Value() string             { return string(c.at.appendText(nil)) }
func (c *xmlCursor) Copy() xpath.NodeNavigator { return &xmlCursor{c.at} }
func (c *xmlCursor) MoveToChild() bool         { return c.move(c.at.children, 0) }
func (c *xmlCursor) MoveToFirst() bool         { return c.at.index > 0 && c.sibling(0) }
func (c *xmlCursor) MoveToNext() bool          { return c.sibling(c.at.index + 1) }
func (c *xmlCursor) MoveToPrevious() bool      { return c.sibling(c.at.index - 1) }
func (c *xmlCursor) MoveToParent() bool {
	return c.at.parent != nil && c.move([]*xmlNode{c.at.parent}, 0)
}

func (c *xmlCursor) MoveToRoot() {
	for c.at.parent != nil {
		c.at = c.at.parent
	}
}

func (c *xmlCursor) MoveToNextAttribute() bool {
	if c.at.kind == xpath.AttributeNode {
		return c.move(c.at.parent.attributes, c.at.index+1)
	}
	return c.move(c.at.attributes, 0)
}

func (c *xmlCursor) MoveTo(other xpath.NodeNavigator) bool {
	c.at = other.(*xmlCursor).at
	return true
}

func (c *xmlCursor) sibling(i int) bool {
	return c.at.parent != nil && c.at.kind != xpath.AttributeNode && c.move(c.at.parent.children, i)
}

func (c *xmlCursor) move(nodes []*xmlNode, i int) bool {
	if i < 0 || i >= len(nodes) {
		return false
	}
	c.at = nodes[i]
	return true
}
