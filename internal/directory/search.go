package directory

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tidings/tidings/internal/lib/problem"
)

// Filter narrows a list of recipients. All that it names must match.
type Filter struct {
	BusinessUnit string `json:"businessUnit,omitempty" format:"id"`
	Kind         Kind   `json:"kind,omitempty" enum:"account,employee,enterprise-user,attendee,contact"`
	Group        string `json:"group,omitempty" format:"id"`
	Site         string `json:"site,omitempty" format:"id"`
	Attribute    string `json:"attribute,omitempty" maxLength:"500" doc:"A name and its whole value, such as room:Koalas, in any case and accents."`
	Query        string `json:"q,omitempty" maxLength:"300" doc:"Words that must all occur in the name, email address, phone number or attributes, in any case and accents."`
}

const maxSearchTerms = 12

func (f Filter) check() error {
	if f.Attribute != "" && !strings.Contains(f.Attribute, ":") {
		return problem.Invalid("attribute", "must be a name and a value, such as room:Koalas")
	}
	if len(f.Terms()) > maxSearchTerms {
		return problem.Invalid("q", "may have %d words", maxSearchTerms)
	}
	return nil
}

// Fold drops letter case and accents. Its output is stored.
func Fold(text string) string {
	text = strings.ToLower(text)
	if isASCII(text) {
		return text
	}
	text = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, string(norm.NFKD.AppendString(make([]byte, 0, 2*len(text)), text)))
	if isASCII(text) {
		return text
	}
	return unmarked.Replace(text)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}

// unmarked is for the letters whose marks Unicode does not take apart.
var unmarked = strings.NewReplacer(
	"đ",
	"d",
	"ð",
	"d",
	"ł",
	"l",
	"ø",
	"o",
	"ı",
	"i",
	"ħ",
	"h",
	"ß",
	"ss",
	"æ",
	"ae",
	"œ",
	"oe",
	"ς",
	"σ",
	"’",
	"'",
)

var phoneLike = regexp.MustCompile(`^[\d\s()+./-]*\d[\d\s()+./-]*$`)

// Terms returns what must occur in a recipient's Words. Each term is met by any one of its spellings.
func (f Filter) Terms() [][]string {
	if phoneLike.MatchString(f.Query) {
		typed := strings.TrimSpace(f.Query)
		digits := strings.Join(strings.FieldsFunc(typed, func(r rune) bool { return !unicode.IsDigit(r) }), "")
		// A number as it is dialled at home begins with a zero, which the stored form lacks.
		if number := strings.TrimLeft(digits, "0"); len(number) > 3 {
			return [][]string{{typed, number}}
		}
	}
	var terms [][]string
	for word := range strings.FieldsSeq(strings.ReplaceAll(Fold(f.Query), ",", " ")) {
		terms = append(terms, []string{word})
	}
	return terms
}

// Facets returns what must occur in a recipient's facets.
func (f Filter) Facets() []string {
	var facets []string
	if f.Site != "" {
		facets = append(facets, siteFacet(f.Site))
	}
	if name, value, given := strings.Cut(f.Attribute, ":"); given {
		facets = append(facets, attributeFacet(name, Fold(value)))
	}
	return facets
}

func siteFacet(site string) string { return "\x1e" + site + "\x1e" }

// AttributePrefix returns what is in the facets of everyone who has an attribute.
func AttributePrefix(name string) string { return "\x1d" + Fold(strings.TrimSpace(name)) + "\x1f" }

func attributeFacet(name, foldedValue string) string {
	return AttributePrefix(name) + strings.TrimSpace(foldedValue) + "\x1d"
}

// Searchable returns the texts in which a filter's Terms and Facets are looked for. They are stored.
func (r *Recipient) Searchable() (words, facets string) {
	allWords := append(make([]string, 0, 16), Fold(r.Name), Fold(r.Email), r.Phone)
	allFacets := make([]string, 0, 16)
	for _, site := range r.Sites {
		allFacets = append(allFacets, siteFacet(site))
	}
	names := make([]string, 0, 16)
	for name := range r.Attributes {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		values, isList := r.Attributes[name].([]any)
		if !isList {
			values = []any{r.Attributes[name]}
		}
		for _, value := range values {
			if text, isPlain := plainText(value); isPlain {
				folded := Fold(text)
				allWords = append(allWords, folded)
				allFacets = append(allFacets, attributeFacet(name, folded))
			}
		}
	}
	return withoutNUL(strings.Join(allWords, "\n")), withoutNUL(strings.Join(allFacets, ""))
}

// plainText spells a value that is no list, object or null.
func plainText(value any) (text string, isPlain bool) {
	switch value := value.(type) {
	case nil, map[string]any, []any:
		return "", false
	case string:
		return value, true
	}
	return fmt.Sprint(value), true
}

// withoutNUL is for PostgreSQL, whose text cannot hold one as an attribute can.
func withoutNUL(text string) string { return strings.ReplaceAll(text, "\x00", "") }
