// Package render turns Liquid templates into the content of messages.
//
// A run is bounded, and fails on a missing value. It keeps the author's text apart from the values until the very end.
//
// So Liquid leaves a shape: the author's text with slots for the values. Markdown, CSS inlining and the text part are
// done once for each such shape, and a message only fills the slots.
package render

import (
	"errors"
	"sync"

	"github.com/tidings/tidings/internal/lib/typed"
	"github.com/tidings/tidings/internal/render/liquid"
)

// Those who render need no more of Liquid than these.
type (
	// Template is a compiled text.
	Template = liquid.Template
	// Scope is what a template can see.
	Scope = liquid.Scope
	// Tracking is how one email reports what its reader does.
	Tracking = liquid.Tracking
	// Failure is the only error that rendering returns.
	Failure = liquid.Failure
	// FailureKind says why a template could not be rendered.
	FailureKind = liquid.FailureKind
	// Use is one place where a template reads a value.
	Use = liquid.Use
	// Watch notes what a rendering reads.
	Watch = liquid.Watch
	// Read is a value that a rendering looked at.
	Read = liquid.Read
)

// The kinds of failure.
const (
	Missing   = liquid.Missing
	OverLimit = liquid.OverLimit
	Broken    = liquid.Broken
)

// EachItem is the step of a Use's path that goes into the items of a list.
const EachItem = liquid.EachItem

// Compile parses Liquid source. A problem blames field, at a line of the source.
func Compile(field, source string) (*Template, error) { return liquid.Compile(field, source) }

// Object copies decoded JSON into the form that templates use.
func Object(decoded map[string]any) map[string]any { return liquid.Object(decoded) }

// Written returns text that someone typed, which templates compare and format as the number or date that it holds.
func Written(text string, form typed.Form) any { return liquid.Written(text, form) }

// piece is a stretch of output: the author's text, or a value that must stay text.
type piece struct {
	text    string
	literal int  // the literal's id, or 0 for a value
	breaks  bool // a value whose line breaks show in HTML
}

// machine collects the pieces of an email's body and layout.
type machine struct{ pieces []piece }

var machines = sync.Pool{New: func() any { return &machine{} }}

func (m *machine) release() {
	clear(m.pieces)
	m.pieces = m.pieces[:0]
	machines.Put(m)
}

// run appends the template's output to m.pieces and returns that part. A layout is given its content.
func (m *machine) run(t *Template, scope *Scope, content []piece) ([]piece, error) {
	var given []liquid.Piece
	for _, p := range content {
		given = append(given, liquid.Piece{Text: p.text, Literal: p.literal, Breaks: p.breaks})
	}
	runner := liquid.NewMachine()
	defer runner.Release()
	output, err := runner.Run(t, scope, given)
	start := len(m.pieces)
	for _, p := range output {
		m.pieces = append(m.pieces, piece{text: p.Text, literal: p.Literal, breaks: p.Breaks})
	}
	return m.pieces[start:], err
}

var errPanicked = errors.New("a library panicked")

// guarded turns the panics with which the libraries answer odd input into errPanicked.
func guarded[T any](call func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil {
			err = errPanicked
		}
	}()
	return call()
}
