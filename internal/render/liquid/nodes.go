package liquid

import (
	"slices"
	"strconv"
)

// node is one part of a compiled template.
type node interface {
	run(m *Machine) error
}

type block []node

func (b block) run(m *Machine) error {
	for _, n := range b {
		if err := m.step(); err != nil {
			return err
		}
		if err := n.run(m); err != nil {
			return err
		}
	}
	return nil
}

// literal is the author's own text.
type literal struct {
	token
	id int
}

func (l *literal) run(m *Machine) error { return m.emit(Piece{Literal: l.id, Text: l.inside}) }

type outputNode struct{ value *expression }

func (n *outputNode) run(m *Machine) error { return m.show(n.value) }

func (m *Machine) show(e *expression) error {
	m.scope.Watch.expect(e.term, m.keepers == 0)
	value, err := m.evaluate(e)
	if err != nil {
		return err
	}
	if captured, ok := value.(*markup); ok {
		return m.emit(captured.pieces...)
	}
	switch {
	case value == nil && m.scope.StandIn != "":
		return m.emit(Piece{Text: m.scope.StandIn})
	case holds(value, isMissing):
		return m.missing(e)
	case holds(value, hasFields):
		return m.failure(Broken, e.line, "%s is an object; name one of its fields", e.source)
	case sizeOf(value, maxOutputBytes) > maxOutputBytes:
		return m.tooMuchOutput()
	}
	_, breaks := value.(lines)
	return m.emit(Piece{Text: textOf(value), Breaks: breaks})
}

type assignNode struct {
	name  string
	value *expression
}

func (n *assignNode) run(m *Machine) error {
	value, err := m.evaluate(n.value)
	m.assign(n.name, value)
	return err
}

type captureNode struct {
	name string
	body block
}

func (n *captureNode) run(m *Machine) error {
	start := len(m.pieces)
	err := m.runKept(n.body)
	pieces := slices.Clone(m.pieces[start:])
	m.pieces = slices.Delete(m.pieces, start, len(m.pieces))
	m.assign(n.name, &markup{pieces: pieces, text: plainText(pieces)})
	return err
}

// runKept runs a body whose output the template goes on to use.
func (m *Machine) runKept(body block) error {
	m.keepers++
	err := body.run(m)
	m.keepers--
	return err
}

// counterNode is increment or decrement.
type counterNode struct {
	name  string
	rises bool
}

func (n *counterNode) run(m *Machine) error {
	before := m.counters[n.name]
	shown, after := before-1, before-1
	if n.rises {
		shown, after = before, before+1
	}
	put(&m.counters, n.name, after)
	return m.emit(Piece{Text: strconv.Itoa(shown)})
}

type cycleNode struct {
	group    *expression
	values   []*expression
	spelling string // of the values, by which cycles with no group go together
}

type cycleKey struct {
	group    any
	spelling string
}

func (n *cycleNode) run(m *Machine) error {
	key := cycleKey{spelling: n.spelling}
	if n.group != nil {
		group, err := m.evaluatePlain(n.group)
		if err != nil {
			return err
		}
		if group != nil && !isScalar(group) {
			return m.failure(Broken, n.group.line, "%s cannot be the name of a cycle", n.group.source)
		}
		key = cycleKey{group: group}
	}
	turn := m.cycles[key]
	next := turn + 1
	if next >= len(n.values) {
		next = 0
	}
	put(&m.cycles, key, next)
	if turn >= len(n.values) { // another cycle of the group is longer
		return nil
	}
	return m.show(n.values[turn])
}

// changeNode is ifchanged.
type changeNode struct{ body block }

func (n *changeNode) run(m *Machine) error {
	start := len(m.pieces)
	err := m.runKept(n.body)
	text := plainText(m.pieces[start:])
	if m.lastShown != nil && *m.lastShown == text {
		m.pieces = slices.Delete(m.pieces, start, len(m.pieces))
	}
	m.lastShown = &text
	return err
}

type branch struct {
	condition *expression // nil for else
	negated   bool
	body      block
}

type conditionalNode struct {
	branches []*branch
	isSilent bool
}

func (n *conditionalNode) run(m *Machine) error {
	for _, b := range n.branches {
		if b.condition == nil {
			return b.body.run(m)
		}
		m.scope.Watch.expect(b.condition.term, true)
		value, err := m.evaluatePlain(b.condition)
		if err != nil {
			return err
		}
		if isTrue(value) != b.negated {
			return b.body.run(m)
		}
	}
	return nil
}

type option struct {
	values []*expression // nil for else
	body   block
}

// choiceNode is case. As in Liquid, a body runs once for each of its values that matches.
type choiceNode struct {
	subject  *expression
	options  []*option
	isSilent bool
}

func (n *choiceNode) run(m *Machine) error {
	subject, err := m.evaluatePlain(n.subject)
	if err != nil {
		return err
	}
	hasMatched := false
	for _, o := range n.options {
		times, err := o.matches(m, subject)
		if err != nil {
			return err
		}
		hasMatched = hasMatched || times > 0
		if o.values == nil && !hasMatched {
			times = 1
		}
		for range times {
			if err := o.body.run(m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *option) matches(m *Machine, subject any) (int, error) {
	count := 0
	for _, candidate := range o.values {
		value, err := m.evaluatePlain(candidate)
		if err != nil {
			return 0, err
		}
		if err := m.mind(value); err != nil {
			return 0, err
		}
		if equal(subject, value) {
			count++
		}
	}
	return count, m.step()
}
