package liquid

import (
	"unicode/utf8"
)

// expression is a term that remembers how it was written.
type expression struct {
	term   term
	source string
	line   int
}

// term is a part of an expression. Its error is a *Failure that does not yet say where.
type term interface {
	evaluate(m *Machine) (any, error)
}

// plain evaluates a term for anything but being shown or stored, so that what was captured is only text.
func (m *Machine) plain(t term) (any, error) {
	value, err := t.evaluate(m)
	return withoutMarkup(value), err
}

func (m *Machine) plainPair(first, second term) (a, b any, err error) {
	a, err = m.plain(first)
	if err != nil {
		return nil, nil, err
	}
	b, err = m.plain(second)
	return a, b, err
}

type constant struct{ value any }

func (c constant) evaluate(*Machine) (any, error) { return c.value, nil }

type variable string

func (v variable) evaluate(m *Machine) (any, error) { return m.lookup(string(v)), nil }

// indirect is [name]: the variable that a value names.
type indirect struct{ name term }

func (i *indirect) evaluate(m *Machine) (any, error) {
	value, err := m.plain(i.name)
	if name, isText := value.(string); isText {
		return m.lookup(name), nil
	}
	return nil, err
}

type field struct {
	of   term
	name string
}

func (f *field) evaluate(m *Machine) (any, error) {
	m.scope.Watch.expect(f, false)
	value, err := m.plain(f.of)
	return fieldOf(value, f.name), err
}

func fieldOf(value any, name string) any {
	object, _ := value.(map[string]any)
	if found, has := object[name]; has || value == nil {
		return found
	}
	switch name {
	case "size":
		return lengthOf(value)
	case "first":
		return firstOf(value)
	case "last":
		return lastOf(value)
	}
	return nil
}

// lengthOf returns nil for what has no length.
func lengthOf(value any) any {
	switch value := value.(type) {
	case string:
		return utf8.RuneCountInString(value)
	case []any:
		return len(value)
	case map[string]any:
		return len(value)
	}
	return nil
}

func firstOf(value any) any {
	switch value := value.(type) {
	case string:
		_, size := utf8.DecodeRuneInString(value)
		return value[:size]
	case []any:
		return itemAt(value, 0)
	case map[string]any:
		return itemAt(pairsOf(value), 0)
	}
	return nil
}

func lastOf(value any) any {
	switch value := value.(type) {
	case string:
		_, size := utf8.DecodeLastRuneInString(value)
		return value[len(value)-size:]
	case []any:
		return itemAt(value, -1)
	}
	return nil
}

// itemAt counts a negative position from the end.
func itemAt(items []any, position int) any {
	if position < 0 {
		position += len(items)
	}
	if position < 0 || position >= len(items) {
		return nil
	}
	return items[position]
}

type index struct{ of, key term }

func (i *index) evaluate(m *Machine) (any, error) {
	m.scope.Watch.expect(i, false)
	value, key, err := m.plainPair(i.of, i.key)
	if object, ok := value.(map[string]any); ok && isScalar(key) {
		return object[textOf(key)], nil
	}
	items, _ := value.([]any)
	if position, ok := wholeOf(key); ok {
		return itemAt(items, position), nil
	}
	return nil, err
}

// span is (first..last).
type span struct{ first, last term }

func (s *span) evaluate(m *Machine) (any, error) {
	first, last, err := m.plainPair(s.first, s.last)
	if err != nil || first == nil || last == nil {
		return nil, err
	}
	if !isScalar(first) || !isScalar(last) {
		return nil, errNotNumber
	}
	from, to := truncated(leadingNumber(textOf(first))), truncated(leadingNumber(textOf(last)))
	count := max(to-from+1, 0)
	if count > maxSteps {
		return nil, errTooMuchWork
	}
	if err := m.charge(count * valueOverhead); err != nil {
		return nil, err
	}
	items := make([]any, count)
	for i := range items {
		items[i] = from + i
	}
	return items, nil
}

// logic is terms with and or or between them. As in Liquid, a and b or c means a and (b or c).
type logic struct {
	terms []term
	isAnd []bool // of the word after each term but the last
}

func (l *logic) evaluate(m *Machine) (any, error) {
	for i := 0; ; i++ {
		value, err := m.plain(l.terms[i])
		if err != nil || i == len(l.isAnd) || isTrue(value) != l.isAnd[i] {
			return isTrue(value), err
		}
	}
}

type comparison struct {
	left, right term
	operator    string
}

func (c *comparison) evaluate(m *Machine) (any, error) {
	left, right, err := c.operands(m)
	if err != nil {
		return nil, err
	}
	if err := m.mind(left); err != nil {
		return nil, err
	}
	switch c.operator {
	case "==":
		return equal(left, right), nil
	case "!=", "<>":
		return !equal(left, right), nil
	case "contains":
		return contains(left, right), nil
	}
	if isNothing(left) || isNothing(right) {
		return false, nil // if makes a value optional
	}
	order, err := compare(left, right)
	switch c.operator {
	case "<":
		return order < 0, err
	case "<=":
		return order <= 0, err
	case ">":
		return order > 0, err
	}
	return order >= 0, err
}
