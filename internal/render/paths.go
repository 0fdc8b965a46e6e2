package render

import (
	"regexp"
	"slices"
	"strings"
)

// Most expressions are a path such as recipient.name, perhaps with defaults. The library
// evaluates them through reflection, which took most of an email's time.

var (
	plainPath   = regexp.MustCompile(`^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$`)
	defaultCall = regexp.MustCompile(`\s*\|\s*default\s*:\s*`)
)

// paths are alternatives, of which the first that is not empty counts.
type paths [][]string

// pathsOf returns nil for a statement that is anything more.
func pathsOf(statement string) paths {
	var all paths
	for _, text := range defaultCall.Split(statement, -1) {
		if !plainPath.MatchString(text) || slices.Contains([]string{"true", "false", "nil", "blank", "empty"}, text) {
			return nil
		}
		all = append(all, strings.Split(text, "."))
	}
	return all
}

// follow is sure only of text and of what is missing. The library has the rules for the rest.
func (p paths) follow(variables map[string]any) (value any, sure bool) {
	for _, path := range p {
		value = variables[path[0]]
		for _, name := range path[1:] {
			object, isObject := value.(map[string]any)
			if !isObject && value != nil || name == "size" {
				return nil, false
			}
			value = object[name]
		}
		if text, isText := value.(string); text != "" {
			return value, true
		} else if !isText && value != nil {
			return nil, false
		}
	}
	return value, p != nil
}
