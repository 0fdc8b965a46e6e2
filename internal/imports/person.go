package imports

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/input"
	"github.com/tidings/tidings/internal/problem"
	"github.com/tidings/tidings/internal/table"
)

const maxNameLength = 300

// person is what one row says. What it leaves empty stays as it is.
type person struct {
	directory.Recipient
	row   int
	fault string
}

// read turns a row into a person. Region is that of a phone number with no country code.
func (l layout) read(row table.Row, region string) *person {
	p := &person{row: row.Number, fault: row.Fault}
	if l.workbook {
		row.Cells = row.Cells[:min(len(row.Cells), len(l.columns))] // a note beside the table
	}
	if p.fault == "" && len(row.Cells) > len(l.columns) {
		p.fault = fmt.Sprintf("it has %d columns, and the header has %d; put a value that holds %q in double quotes", len(row.Cells), len(l.columns), l.separator)
	}
	if p.fault != "" {
		return p
	}
	var firstName, lastName string
	for i, cell := range row.Cells {
		column, value := l.columns[i], strings.TrimSpace(cell)
		if value == "" || (isBlank(value) && slices.Contains([]string{fieldEmail, fieldPhone, fieldLocale, fieldTimeZone}, column.Field)) {
			continue
		}
		if (column.Field == fieldID || column.Field == fieldEmail) && strings.EqualFold(value, column.Header) {
			p.fault = "it repeats the header"
			return p
		}
		switch column.Field {
		case fieldID:
			p.ID = value
		case fieldName:
			p.Name = value
		case fieldEmail:
			p.Email = value
		case fieldPhone:
			p.Phone = strings.TrimPrefix(value, "'") // which keeps a spreadsheet from reading + as a formula
		case fieldLocale:
			p.Locale = languageNamed(value)
		case fieldTimeZone:
			p.TimeZone = value
		case fieldFirstName:
			firstName = value
			p.set(column.Header, value)
		case fieldLastName:
			lastName = value
			p.set(column.Header, value)
		case fieldAttribute:
			p.set(column.Header, cell)
		}
	}
	p.Name = cmp.Or(p.Name, strings.TrimSpace(firstName+" "+lastName))
	if p.ID == "" && p.Email == "" && p.Phone == "" {
		p.Phone = l.otherPhone(row)
	}
	p.fault = p.check(region)
	return p
}

// otherPhone is for a row whose only address is in a second phone column, as when it has no mobile.
func (l layout) otherPhone(row table.Row) string {
	for i, cell := range row.Cells {
		if field, _ := qualifiedMeaningOf(l.columns[i].Header); field == fieldPhone && !isBlank(cell) {
			return strings.TrimPrefix(strings.TrimSpace(cell), "'")
		}
	}
	return ""
}

// isBlank also knows what people type for nothing.
func isBlank(cell string) bool {
	const longest = len("unknown")
	cell = strings.Trim(cell, " -–—?#")
	return len(cell) <= longest && slices.Contains([]string{"", "n/a", "na", "none", "null", "nil", "unknown"}, strings.ToLower(cell))
}

// damagedID matches what a spreadsheet makes of a long number, and of a formula that failed.
var damagedID = regexp.MustCompile(`^(\d[.,]\d+E\+\d+|#(N/A|[A-Z/0]+[!?]))$`)

// withDecimals matches a whole number that was exported as a fraction. Its zeros would make another id, or a longer phone number.
var withDecimals = regexp.MustCompile(`^\+?\d+\.0+$`)

var footers = []string{"", "total", "totals", "subtotal", "grandtotal", "sum", "tong", "tongcong"}

func (p *person) set(attribute, value string) {
	if p.Attributes == nil {
		p.Attributes = input.Object{}
	}
	p.Attributes[attribute] = value
}

// check gives the fields their one spelling, and says what is wrong with them.
func (p *person) check(region string) string {
	typed := map[string]string{fieldEmail: p.Email, fieldPhone: p.Phone, fieldLocale: p.Locale, fieldTimeZone: p.TimeZone}
	if strings.Contains(p.Phone, "E+") {
		return fmt.Sprintf("phone %q has lost digits in a spreadsheet; format the column as text, and type it again", problem.Excerpt(p.Phone, 100))
	}
	for _, cell := range [...][2]string{{fieldID, p.ID}, {fieldPhone, p.Phone}} {
		if field, number := cell[0], cell[1]; strings.Contains(number, ".0") && withDecimals.MatchString(number) {
			return fmt.Sprintf("%s %q has gained decimals in a spreadsheet; format the column as text, or show no decimals", field, problem.Excerpt(number, 100))
		}
	}
	if wrong, ok := errors.AsType[*problem.Error](p.Normalise(region)); ok {
		return fmt.Sprintf("%s %q %s", wrong.Field, problem.Excerpt(typed[wrong.Field], 100), wrong.Message)
	}
	switch _, domain, _ := strings.Cut(p.Email, "@"); {
	case p.Email != "" && !strings.Contains(domain, "."):
		return fmt.Sprintf("email %q has no dot after the @", p.Email)
	case p.ID == "" && p.Email == "" && p.Phone == "":
		return "it has no email address, phone number or id"
	case p.ID != "" && damagedID.MatchString(p.ID):
		return fmt.Sprintf("the id %q was damaged in a spreadsheet; format the column as text, and type it again", problem.Excerpt(p.ID, 100))
	case p.Email == "" && p.Phone == "" && slices.Contains(footers, bare(p.ID)):
		return "it is a footer, not a person"
	case strings.Contains(p.Name, "\n") && emailLike.MatchString(p.Name):
		return "its name runs over several lines that look like other rows; a double quote has no partner"
	case utf8.RuneCountInString(p.ID) > input.MaxIDLength || strings.ContainsFunc(p.ID, unicode.IsControl):
		return fmt.Sprintf("the id must be one line of at most %d characters", input.MaxIDLength)
	case utf8.RuneCountInString(p.Name) > maxNameLength:
		return fmt.Sprintf("the name is longer than %d characters", maxNameLength)
	}
	return ""
}

// languageNamed returns the tag of a language that is written out, and any other text as it is.
func languageNamed(text string) string {
	name, _, _ := strings.Cut(text, "(")
	return cmp.Or(languages[bare(name)], text)
}

var languages = map[string]string{
	"english": "en", "tienganh": "en", "vietnamese": "vi", "tiengviet": "vi", "spanish": "es", "espanol": "es", "french": "fr", "francais": "fr",
	"german": "de", "deutsch": "de", "italian": "it", "portuguese": "pt", "dutch": "nl", "polish": "pl", "russian": "ru", "arabic": "ar",
	"chinese": "zh", "mandarin": "zh", "japanese": "ja", "korean": "ko", "hindi": "hi", "thai": "th", "cantonese": "yue",
	"swedish": "sv", "norwegian": "no", "danish": "da", "finnish": "fi", "greek": "el", "turkish": "tr", "czech": "cs", "slovak": "sk", "hungarian": "hu",
	"romanian": "ro", "bulgarian": "bg", "croatian": "hr", "serbian": "sr", "ukrainian": "uk", "hebrew": "he", "persian": "fa", "farsi": "fa", "urdu": "ur",
	"bengali": "bn", "punjabi": "pa", "gujarati": "gu", "tamil": "ta", "telugu": "te", "nepali": "ne", "tagalog": "fil", "filipino": "fil", "indonesian": "id",
	"malay": "ms", "khmer": "km", "lao": "lo", "burmese": "my", "swahili": "sw", "somali": "so", "amharic": "am", "welsh": "cy", "irish": "ga", "maori": "mi",
}
