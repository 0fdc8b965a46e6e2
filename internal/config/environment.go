package config

import (
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/tidings/tidings/internal/input"
	"github.com/tidings/tidings/internal/problem"
)

// ${NAME} is masked before the YAML is parsed, as its braces would end a {flow: mapping},
// and filled in afterwards, so that no character of a secret is ever read as YAML.
var (
	reference       = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
	maskedReference = regexp.MustCompile(`\$\(environment\.([A-Za-z0-9_]+)\)`)
)

func maskReferences(text []byte) []byte {
	return reference.ReplaceAll(text, []byte("$$(environment.${1})"))
}

func expand(node any, field string) (_ any, err error) {
	switch node := node.(type) {
	case input.Word:
		if !maskedReference.MatchString(node.Text) {
			return node, nil
		}
		node.Text = maskedReference.ReplaceAllStringFunc(node.Text, func(masked string) string {
			name := maskedReference.FindStringSubmatch(masked)[1]
			value, set := os.LookupEnv(name)
			if !set {
				err = problem.Invalid(field, "the environment variable %s is not set", name)
			}
			return value
		})
		node.Value = node.Text
		return node, err
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			if node[name], err = expand(node[name], problem.Path(field, name)); err != nil {
				return nil, err
			}
		}
	case []any:
		for i, child := range node {
			if node[i], err = expand(child, problem.Item(field, i)); err != nil {
				return nil, err
			}
		}
	}
	return node, nil
}
