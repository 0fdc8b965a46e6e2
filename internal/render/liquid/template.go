// Package liquid reads and runs Liquid templates.
//
// It gives Shopify's results, but for three rules. A missing value fails where it is shown. The author's text and the
// values come out as separate pieces, so that the caller can keep the values as text. And a run is bounded.
//
// scan.go cuts a source into tags, parse.go makes nodes of them, and parseexpression.go reads what is inside a tag.
// A Machine runs the nodes.
package liquid

import (
	"slices"
	"time"

	"github.com/tidings/tidings/internal/lib/problem"
	"github.com/tidings/tidings/internal/render/local"
)

const (
	maxSourceBytes = 256 << 10
	maxTagBytes    = 4000
	maxNesting     = 32
)

// Template is a compiled text. It is safe for concurrent use, and its zero value is the empty text.
type Template struct {
	field    string // which text it is, for messages
	body     block
	partials []PartialUse
}

// PartialUse is a place where a template renders or includes a partial.
type PartialUse struct {
	// Key is empty where a value chooses the partial.
	Key  string
	Line int
}

// Compile parses Liquid source. A problem blames field, at a line of the source.
func Compile(field, source string) (*Template, error) {
	return (&parser{}).compile(field, source)
}

// CompilePartial is Compile for a text that may be included in a loop, and so may break out of one.
func CompilePartial(field, source string) (*Template, error) {
	return (&parser{loops: 1}).compile(field, source)
}

func (p *parser) compile(field, source string) (*Template, error) {
	if len(source) > maxSourceBytes {
		return nil, problem.Invalid(field, "is larger than %d KiB", maxSourceBytes>>10)
	}
	p.template = &Template{field: field}
	p.tokens = p.scan(source)
	p.template.body, _ = p.block(nil)
	if p.err != nil {
		return nil, p.err
	}
	return p.template, nil
}

// Partials lists the places where the template's own text uses a partial.
func (t *Template) Partials() []PartialUse { return slices.Clone(t.partials) }

// Text renders the template with its values untouched. Its error is a *Failure.
func (t *Template) Text(scope *Scope) (string, error) {
	m := NewMachine()
	defer m.Release()
	pieces, err := m.Run(t, scope, nil)
	return plainText(pieces), err
}

// Scope is what a template can see.
type Scope struct {
	// Lookup returns a top-level value in the form that Value gives, or nil.
	Lookup func(name string) any
	// Now is fixed, so that "now" reads the same whenever the message is rendered again.
	Now    time.Time
	Zone   *time.Location
	Locale string
	// Partials are all that render and include can reach, by key.
	Partials map[string]*Template
	// Layout gives the names that only a layout sees, and nil for any other. It may be nil.
	Layout func(name string) any
	// StandIn, if set, is shown for a missing value, and a missing list is empty. No real message has one.
	StandIn string

	// Tracking, if set, changes an email's HTML once Liquid has run.
	Tracking *Tracking
	// Watch, if set, is told what is read.
	Watch *Watch

	formats *local.Locale // set for an SMS
}

// Tracking is how one email reports what its reader does.
type Tracking struct {
	// Picture is the address of the picture that reports an open, if there is one.
	Picture string
	// Link, if set, returns the address that stands in for a render.Target, or "" to leave the link as it is.
	Link func(target string) string
}

// FailureKind says why a template could not be rendered. It becomes the message's reason.
type FailureKind string

// The kinds of failure.
const (
	Missing   FailureKind = "MISSING_VALUE"
	OverLimit FailureKind = "TEMPLATE_LIMIT"
	Broken    FailureKind = "TEMPLATE_ERROR"
)

// Failure is the only error that rendering returns. It quotes the template, never a value.
type Failure struct {
	Kind    FailureKind
	Message string
}

func (f *Failure) Error() string { return f.Message }

func broken(message string) error { return &Failure{Kind: Broken, Message: message} }
