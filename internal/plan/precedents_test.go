package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/input"
)

// composerOf has the fields of an email. It is required, and so has no link to unsubscribe.
func composerOf(t *testing.T, email map[string]any, targets []Target) *Composer {
	t.Helper()
	definition, err := json.Marshal(map[string]any{"required": true, "channels": map[string]any{"email": email}})
	if err != nil {
		t.Fatal(err)
	}
	kit, err := catalog.New(nil, nil).LooseKit(t.Context(), "north", "type@1", definition, catalog.Versions{})
	if err != nil {
		t.Fatal(err)
	}
	return NewStore(nil, nil).ComposerWith(kit, &Chunk{Targets: targets})
}

func variedTargets() (targets []Target) {
	values := []string{
		`"12"`, `"ab"`, `""`, `" "`, `"2031-01-05"`, `"not a date"`, `0`, `7`, `true`, `false`, `null`, `"a\"b"`,
		`[]`, `["x"]`, `[null]`, `[["x"],{"A":1}]`, `{}`, `{"B":"x"}`, `{"B":null,"A":"y"}`,
		`"` + strings.Repeat("x", 30_000) + `"`,
	}
	attributes := []string{``, `{"Other":{"A":"x"}}`, `{"Other":"A"}`, `{"1":"x","size":null}`}
	for _, value := range values {
		attributes = append(attributes, `{"A":`+value+`}`, `{"A":`+value+`,"Z":"z"}`)
	}
	for _, name := range []string{"Ann", "Bob", "", "1", "a@b.example", "a@@.example"} {
		for _, fields := range attributes {
			target := Target{Recipient: directory.Ref{Kind: directory.Contact, ID: fmt.Sprint(len(targets))}, Name: name}
			if fields != "" {
				target.Attributes = []byte(fields)
			}
			targets = append(targets, target)
		}
	}
	return append(targets, Target{Name: "Ann", Data: input.Object{"own": "x"}}, Target{Name: "Ann"})
}

func TestAPrecedentHasTheOutcomeOfRendering(t *testing.T) {
	emails := []map[string]any{
		{"subject": "{{ recipient.name }}", "text": "Hi"},
		{"subject": "Hi", "text": "{{ recipient.name }}", "replyTo": "{{ recipient.name }}"},
	}
	for _, text := range []string{
		"{{ recipient.name }} {{ recipient.attributes.A }}",
		"{{ recipient['attributes']['A'] }}",
		"{{ recipient.attributes[1] }}",
		"{{ recipient.attributes.A.B }}",
		"{{ recipient.attributes.A[0] }}",
		"{{ recipient.attributes.size }}",
		"{% if recipient.attributes.size > 1 %}{{ gone }}{% endif %}",
		"{% if recipient.name.first == 'B' %}{{ gone }}{% endif %}",
		"{{ recipient.attributes.A | default: recipient.name }}",
		"{{ recipient.attributes.A | default: '1' | plus: 1 }}",
		"{{ recipient.attributes.A | date: '%Y' }}",
		"{{ 1 | divided_by: recipient.attributes.A }}",
		"{% if recipient.attributes.A %}{{ recipient.attributes.Z }}{% else %}{{ recipient.name }}{% endif %}",
		"{% if recipient.attributes.A == 'ab' or recipient.name == 'Bob' %}{{ gone }}{% endif %}",
		"{% case recipient.name %}{% when 'Bob' %}{{ gone }}{% endcase %}",
		"{% capture c %}{{ recipient.name }}{% endcapture %}{% if c == 'Bob' %}{{ gone }}{% endif %}",
		"{% assign r = recipient %}{% if r.name == 'Bob' %}{{ gone }}{% endif %}",
		"{% assign key = 'A' %}{{ recipient.attributes[key] }}",
		"{% for pair in recipient.attributes %}{{ pair[1] }}{% endfor %}",
		"{% for i in (1..40) %}{{ recipient.attributes.A | default: '' }}{% endfor %}",
		"{{ own }}",
	} {
		emails = append(emails, map[string]any{"subject": "Hi", "text": text})
	}
	targets := variedTargets()
	for _, email := range emails {
		composer := composerOf(t, email, targets)
		var precedents Precedents
		for position, target := range targets {
			_, want := composer.Render(position, catalog.Email)
			if got := precedents.Try(composer, position, catalog.Email); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%v for %q with %.60s gives %v, want %v", email, target.Name, target.Attributes, got, want)
			}
		}
	}
}

func TestPeopleWhoseValuesAreOnlyShownShareAPrecedent(t *testing.T) {
	var targets []Target
	for i := range 100 {
		room := fmt.Appendf(nil, `{"Room":"Room %d"}`, i)
		targets = append(targets, Target{Name: fmt.Sprint("Reader ", i), Attributes: room})
	}
	composer := composerOf(t, map[string]any{
		"subject": "For {{ recipient.name | default: 'you' }}",
		"html":    "{% if recipient.attributes.Room %}<p>{{ recipient.attributes.Room }}</p>{% endif %}",
	}, targets)
	var precedents Precedents
	for position := range targets {
		if err := precedents.Try(composer, position, catalog.Email); err != nil {
			t.Fatal(err)
		}
	}
	known := precedents.of(composer.Choose(0, catalog.Email))
	if known.isPersonal || len(known.outcomes) != 1 {
		t.Errorf("there are %d precedents, from the reads %v", len(known.outcomes), known.reads)
	}
}
