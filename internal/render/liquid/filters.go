package liquid

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// filter is a Liquid filter with what is needed to check and to bound it.
type filter struct {
	// onlyTests says that it hands on its input untouched, or else nothing of it.
	onlyTests bool
	apply     func(c *call) (any, error)
	// least and most count its arguments, and options are those that it takes by name.
	least, most int
	options     []string
	// growth predicts the bytes that the call adds, where that can be far more than its input.
	growth func(c *call) int
	// review finds what is wrong with a call before there is any data.
	review reviewer
	// takesMissing is for the filter that makes a value optional. Others pass a missing value on.
	takesMissing bool
	// isFree marks those that make nothing large.
	isFree       bool
	isArithmetic bool
	// isFormat marks those that show a number or a date.
	isFormat bool
}

func (f *filter) arity() string {
	switch {
	case f.most == 0:
		return "no arguments"
	case f.least == 1 && f.most == 1:
		return "1 argument"
	case f.least == f.most:
		return fmt.Sprintf("%d arguments", f.most)
	}
	return fmt.Sprintf("%d to %d arguments", f.least, f.most)
}

// call is what a filter is given.
type call struct {
	scope     *Scope
	input     any
	marked    any // the input with its markup or line breaks
	arguments []any
	options   map[string]any
	// isQuoted says that the input is text in the template itself, not a value.
	isQuoted bool
}

func (c *call) argument(position int, unsaid any) any {
	if position >= len(c.arguments) {
		return unsaid
	}
	return c.arguments[position]
}

// hasBreaks reports whether the input comes from newline_to_br.
func (c *call) hasBreaks() bool {
	_, ok := c.marked.(lines)
	return ok
}

func (c *call) text(position int) string { return textOf(c.argument(position, "")) }

func (c *call) whole(position, unsaid int) (int, error) {
	whole, ok := wholeOf(c.argument(position, unsaid))
	if !ok {
		return 0, broken("a whole number is needed")
	}
	return whole, nil
}

var filters = func() map[string]*filter {
	all := map[string]*filter{
		"default": {
			apply:        orDefault,
			most:         1,
			options:      []string{"allow_false"},
			takesMissing: true,
			isFree:       true,
			onlyTests:    true,
		},
		"json": {apply: toJSON},
	}
	for _, group := range []map[string]*filter{textFilters, numberFilters, listFilters, localFilters} {
		maps.Copy(all, group)
	}
	return all
}()

var errObjectAsText = broken("an object cannot be shown; name one of its fields")

func orDefault(c *call) (any, error) {
	isAllowed := c.input == false && isTrue(c.options["allow_false"])
	if isAllowed || isTrue(c.input) && !isEmpty(c.input) {
		return c.marked, nil
	}
	return c.argument(0, ""), nil
}

func toJSON(c *call) (any, error) {
	encoded, err := json.Marshal(c.input)
	if err != nil {
		return nil, broken("the value cannot be written as JSON")
	}
	return string(encoded), nil
}

// filterCall is input | filter: arguments.
type filterCall struct {
	filter    *filter
	input     term
	arguments []term
	options   []namedTerm
}

type namedTerm struct {
	name string
	term term
}

func (f *filterCall) evaluate(m *Machine) (any, error) {
	c, lacksValue, err := f.gather(m)
	if err != nil || lacksValue && !f.filter.takesMissing {
		return nil, err // nil fails where it is shown
	}
	if f.filter.isFree {
		return f.filter.apply(c)
	}
	size := sizeOf(c.input, maxValueBytes) + sizeOf(c.arguments, maxValueBytes) + sizeOf(c.options, maxValueBytes)
	if f.filter.growth != nil && size <= maxValueBytes {
		size += f.filter.growth(c)
	}
	if size > maxValueBytes {
		return nil, errTooMuchWork
	}
	if err := m.charge(size); err != nil {
		return nil, err
	}
	if err := m.mind(c.input); err != nil {
		return nil, err
	}
	result, err := f.filter.apply(c)
	if err != nil {
		return nil, err
	}
	return result, m.charge(sizeOf(result, maxFilterBytes))
}

// gather evaluates what the filter is given. An argument that is written as nil lacks nothing.
func (f *filterCall) gather(m *Machine) (c *call, lacksValue bool, err error) {
	c = &call{scope: m.scope, arguments: make([]any, len(f.arguments))}
	_, c.isQuoted = quotedText(f.input)
	if c.marked, err = f.input.evaluate(m); err != nil {
		return nil, false, err
	}
	c.input = withoutMarkup(c.marked)
	if f.filter.isArithmetic || f.filter.isFormat {
		if c.input, err = meaningOf(c.marked); err != nil {
			return nil, false, err
		}
	}
	lacksValue = c.input == nil
	if _, isKeyword := c.input.(emptiness); isKeyword {
		c.input = ""
	}
	for i, argument := range f.arguments {
		if c.arguments[i], err = m.operand(argument, f.filter.isArithmetic); err != nil {
			return nil, false, err
		}
		lacksValue = lacksValue || c.arguments[i] == nil && argument != constant{}
	}
	for _, option := range f.options {
		value, err := m.plain(option.term)
		if err != nil {
			return nil, false, err
		}
		put(&c.options, option.name, value)
		lacksValue = lacksValue || value == nil
	}
	return c, lacksValue, nil
}

// onText adapts a filter that reads its input, and its arguments, as text.
func onText(apply func(text string, c *call) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		if holds(c.input, hasFields) || slices.ContainsFunc(c.arguments, hasFields) {
			return nil, errObjectAsText
		}
		if holds(c.input, isMissing) {
			return nil, nil // nil is the missing value
		}
		result, err := apply(textOf(c.input), c)
		if text, isText := result.(string); isText && c.hasBreaks() {
			return lines(text), err
		}
		return result, err
	}
}
