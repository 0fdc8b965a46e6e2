package liquid

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/lib/problem"
)

// The bounds of one run, with its partials. All but the last give the same result on every machine.
const (
	maxSteps        = 200_000
	maxOutputBytes  = 1 << 20
	maxValueBytes   = 2 << 20
	maxFilterBytes  = 32 << 20
	maxPartialDepth = 20
	maxDuration     = 2 * time.Second
)

// Piece is a stretch of output: the author's text, or a value that must stay text.
type Piece struct {
	Text string
	// Literal is 0 for a value. Pieces with any other number in common have the same text. No template gives -1.
	Literal int
	// Breaks marks a value whose line breaks show in HTML.
	Breaks bool
}

func plainText(pieces []Piece) string {
	if len(pieces) == 1 {
		return pieces[0].Text
	}
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.Text)
	}
	return text.String()
}

// Machine runs one template at a time.
type Machine struct {
	frame
	scope  *Scope
	given  map[string]any // what the scope has answered
	pieces []Piece

	field        string
	partialDepth int
	// keepers counts the tags around this place that keep or compare their body's output.
	keepers     int
	steps       int
	outputBytes int
	filterBytes int
	deadline    time.Time
}

// frame is what tags remember. An included partial shares it, and a rendered one has its own.
type frame struct {
	// bindings last as long as a loop or an include. The innermost is last.
	bindings  []binding
	assigned  map[string]any
	counters  map[string]int
	cycles    map[cycleKey]int
	loopEnds  map[string]int // for offset: continue
	loop      any            // the innermost forloop
	lastShown *string        // by ifchanged
}

type binding struct {
	name   string
	value  any
	isItem bool // a loop's variable, which assign may change
}

func put[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = value
}

var machines = sync.Pool{New: func() any { return &Machine{given: map[string]any{}} }}

// NewMachine returns one that is idle. Call Release once its pieces have been used.
func NewMachine() *Machine { return machines.Get().(*Machine) }

// Release gives the machine back.
func (m *Machine) Release() {
	m.reset()
	machines.Put(m)
}

func (m *Machine) reset() {
	clear(m.given)
	clear(m.pieces)
	*m = Machine{given: m.given, pieces: m.pieces[:0]}
}

// Run returns a template's output, which lasts until the next run. A layout is given its content.
// Its error is a *Failure.
func (m *Machine) Run(t *Template, scope *Scope, content []Piece) (pieces []Piece, err error) {
	// A fault of ours must fail one message, and not end the process each time that message is tried.
	defer func() {
		if recover() != nil {
			err = m.failure(Broken, 0, "Tidings failed while rendering this text")
		}
	}()
	m.reset()
	m.scope, m.field = scope, t.field
	if content != nil {
		m.given["content"] = &markup{pieces: content}
	}
	err = t.body.run(m)
	if scope.Watch != nil {
		scope.Watch.Bytes += m.outputBytes
	}
	if isJump(err) {
		err = m.failure(Broken, 0, "a partial has {%% %s %%} outside a loop", err)
	}
	return m.pieces, err
}

func (m *Machine) lookup(name string) any {
	m.scope.Watch.note(name)
	for _, b := range slices.Backward(m.bindings) {
		if b.name == name {
			return b.value
		}
	}
	if value, ok := m.assigned[name]; ok {
		return value
	}
	if count, ok := m.counters[name]; ok {
		return count
	}
	value, ok := m.given[name]
	if !ok {
		value = m.scope.Lookup(name)
		m.given[name] = value
	}
	return value
}

func (m *Machine) assign(name string, value any) {
	for i, b := range slices.Backward(m.bindings) {
		if b.name == name && b.isItem {
			m.bindings[i].value = value
			return
		}
	}
	put(&m.assigned, name, value)
}

func (m *Machine) emit(pieces ...Piece) error {
	for _, p := range pieces {
		m.outputBytes += len(p.Text)
	}
	m.steps += len(pieces)
	if m.outputBytes > maxOutputBytes {
		return m.tooMuchOutput()
	}
	m.pieces = append(m.pieces, pieces...)
	return nil
}

func (m *Machine) step() error {
	// An ordinary template ends before the clock is read, so a paused process cannot fail it.
	const untimedSteps = 200
	m.steps++
	switch {
	case m.steps > maxSteps:
		return m.failure(OverLimit, 0, "stopped after %d steps", maxSteps)
	case m.steps < untimedSteps && m.deadline.IsZero():
		return nil
	}
	return m.checkClock()
}

// mind reads the clock before work on a long list, of which one step may take long.
func (m *Machine) mind(value any) error {
	const long = 1000
	if items, _ := value.([]any); len(items) < long && m.deadline.IsZero() {
		return nil
	}
	return m.checkClock()
}

func (m *Machine) checkClock() error {
	switch {
	case m.deadline.IsZero():
		m.deadline = time.Now().Add(maxDuration)
	case time.Now().After(m.deadline):
		return m.failure(OverLimit, 0, "stopped after %s", maxDuration)
	}
	return nil
}

var errTooMuchWork = &Failure{Kind: OverLimit, Message: fmt.Sprintf(
	"stopped: a value may hold %d MiB, and filters may handle %d MiB in all", maxValueBytes>>20, maxFilterBytes>>20)}

// charge counts the bytes that a filter or a range reads or makes.
func (m *Machine) charge(bytes int) error {
	m.filterBytes += bytes
	if m.filterBytes > maxFilterBytes {
		return errTooMuchWork
	}
	return nil
}

// evaluate keeps markup, for a value that is shown or stored.
func (m *Machine) evaluate(e *expression) (any, error) {
	if err := m.step(); err != nil {
		return nil, err
	}
	value, err := e.term.evaluate(m)
	if cause, ok := errors.AsType[*Failure](err); ok {
		return nil, m.failure(cause.Kind, e.line, "%s: %s", problem.Excerpt(e.source, 200), cause.Message)
	}
	return value, err
}

func (m *Machine) evaluatePlain(e *expression) (any, error) {
	value, err := m.evaluate(e)
	return withoutMarkup(value), err
}

func (m *Machine) missing(e *expression) error {
	return m.failure(Missing, e.line, "%s has no value; supply it, or make it optional with `default` or `if`", e.source)
}

func (m *Machine) tooMuchOutput() error {
	return m.failure(OverLimit, 0, "stopped after %d KiB of output", maxOutputBytes>>10)
}

func (m *Machine) failure(kind FailureKind, line int, format string, args ...any) error {
	place := m.field
	if line > 0 {
		place = fmt.Sprintf("%s, line %d", m.field, line)
	}
	return &Failure{Kind: kind, Message: problem.Excerpt(place+": "+fmt.Sprintf(format, args...), 400)}
}
