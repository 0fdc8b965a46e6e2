package imports

import (
	"cmp"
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

// headerDepth is how many rows that are not empty may come before the header.
const headerDepth = 20

// The fields that a column can fill.
const (
	fieldID        = "id"
	fieldName      = "name"
	fieldFirstName = "firstName"
	fieldLastName  = "lastName"
	fieldEmail     = "email"
	fieldPhone     = "phone"
	fieldLocale    = "locale"
	fieldTimeZone  = "timeZone"
	fieldAttribute = "attribute"
	fieldIgnored   = "ignored"
)

// Column is one column of the header, and what it fills.
type Column struct {
	Header string `json:"header"`
	Field  string `json:"field" enum:"id,name,firstName,lastName,email,phone,locale,timeZone,attribute,ignored"`
}

// spellings are headers without case, accents, spaces or punctuation. Those of an earlier group win, and the others become attributes.
var spellings = map[string][]string{
	fieldID:        {"id recipientid contactid externalid"},
	fieldName:      {"fullname hoten hovaten", "name displayname contactname recipientname"},
	fieldFirstName: {"firstname givenname forename"},
	fieldLastName:  {"lastname surname familyname"},
	fieldEmail:     {"email emailaddress emailaddr emailid diachiemail thudientu", "mail primaryemail contactemail email1 email1value"},
	fieldPhone: {
		"mobile mobilephone mobilenumber mobileno mobilephonenumber cell cellphone cellnumber cellphonenumber smsnumber didong sodidong",
		"phone phonenumber phoneno telephone telephonenumber tel contactphone contactnumber primaryphone phone1 phone1value dienthoai sodienthoai sdt",
		"sms",
	},
	fieldLocale:   {"locale", "language lang preferredlanguage ngonngu"},
	fieldTimeZone: {"timezone muigio"},
}

func bare(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, directory.Fold(header))
}

// meaningOf returns the field that a header names, and how strongly: a lower rank wins.
func meaningOf(header string) (field string, rank int) {
	word := bare(header)
	for field, groups := range spellings {
		for rank, group := range groups {
			if slices.Contains(strings.Fields(group), word) {
				return field, rank
			}
		}
	}
	return fieldAttribute, 0
}

// qualifiers may stand before the name of an address, as in "Parent Email". Such a column counts when there is no plainer one.
var qualifiers = strings.Fields("parent parents guardian family mother father work home personal business billing customer client member staff employee user your")

const qualifiedRank = 10

func qualifiedMeaningOf(header string) (field string, rank int) {
	if field, rank = meaningOf(header); field != fieldAttribute {
		return field, rank
	}
	for _, qualifier := range qualifiers {
		if rest, qualified := strings.CutPrefix(bare(header), qualifier); qualified {
			if field, rank = meaningOf(rest); field == fieldEmail || field == fieldPhone {
				return field, qualifiedRank + rank
			}
		}
	}
	return fieldAttribute, 0
}

// layout is how a file's rows are to be read.
type layout struct {
	separator byte
	headerRow int
	columns   []Column
	// workbook says that no separator can have split a value.
	workbook bool
}

// findLayout takes for the header the row, under any separator, that names the most fields. So a title above it does no harm.
func findLayout(sheet table.Sheet) (layout, error) {
	var best layout
	var header, first []string
	var failure, faultyHeader error
	bestScore := 0
	for _, separator := range sheet.Separators {
		seen := 0
		for row, err := range sheet.Rows(separator) {
			if failure = cmp.Or(failure, err); err != nil || seen > headerDepth {
				break
			}
			if seen++; seen == 1 && len(row.Cells) > len(first) {
				first = row.Cells
			}
			if score := scoreAsHeader(row); score > 0 && row.Fault != "" {
				faultyHeader = cmp.Or[error](faultyHeader, problem.Invalid("", "the header in row %d cannot be read: %s", row.Number, row.Fault))
			} else if score > bestScore {
				best, header, bestScore = layout{separator: separator, headerRow: row.Number, workbook: len(sheet.Separators) == 1}, row.Cells, score
			}
		}
	}
	switch {
	case failure != nil:
		return best, failure
	case header == nil && faultyHeader != nil:
		return best, faultyHeader
	case first == nil && header == nil:
		return best, problem.Invalid("", "the file has no rows")
	case header == nil:
		return best, problem.Invalid("", `no column is headed "Email", "Phone" or "ID"; add a header, or rename a column. The file begins: %s`,
			problem.Excerpt(strings.Join(first, ", "), 200))
	}
	var err error
	best.columns, err = columnsOf(header)
	return best, err
}

func hasHeader(sheet table.Sheet) bool {
	_, err := findLayout(sheet)
	return err == nil
}

var emailLike = regexp.MustCompile(`\S@\S`)

// scoreAsHeader is zero for a row that names nothing to tell people by.
func scoreAsHeader(row table.Row) int {
	fields := map[string]bool{}
	for _, cell := range row.Cells[:min(len(row.Cells), table.MaxColumns)] {
		if emailLike.MatchString(cell) {
			return 0 // it is someone's row
		}
		field, _ := qualifiedMeaningOf(cell)
		fields[field] = true
	}
	if !fields[fieldID] && !fields[fieldEmail] && !fields[fieldPhone] {
		return 0
	}
	return len(fields)
}

func columnsOf(header []string) ([]Column, error) {
	columns, ranks, winners := make([]Column, len(header)), make([]int, len(header)), map[string]int{}
	for i, text := range header {
		columns[i].Header = strings.Join(strings.Fields(text), " ")
		columns[i].Field, ranks[i] = qualifiedMeaningOf(text)
		if winner, taken := winners[columns[i].Field]; !taken || ranks[i] < ranks[winner] {
			winners[columns[i].Field] = i
		}
	}
	// Of several qualified phone numbers none is the person's own, and an email address can do without.
	if winner, has := winners[fieldPhone]; has && ranks[winner] >= qualifiedRank && slices.ContainsFunc(columns, func(c Column) bool { return c.Field == fieldEmail }) {
		for i := winner + 1; i < len(columns); i++ {
			if columns[i].Field == fieldPhone && ranks[i] == ranks[winner] {
				columns[i].Field, columns[winner].Field = fieldAttribute, fieldAttribute
			}
		}
	}
	for i := range columns {
		c := &columns[i]
		switch winner := winners[c.Field]; {
		case c.Header == "":
			c.Field = fieldIgnored
		case utf8.RuneCountInString(c.Header) > input.MaxIDLength:
			return nil, problem.Invalid("", "the header of column %d is longer than %d characters", i+1, input.MaxIDLength)
		case c.Field != fieldAttribute && winner != i && ranks[i] == ranks[winner]:
			return nil, problem.Invalid("", "the columns %q and %q could both be the %s; rename or remove one", columns[winner].Header, c.Header, c.Field)
		case slices.ContainsFunc(columns[:i], func(other Column) bool { return strings.EqualFold(other.Header, c.Header) }):
			return nil, problem.Invalid("", "two columns are headed %q; rename or remove one", c.Header)
		case winner != i:
			c.Field = fieldAttribute
		}
	}
	return columns, nil
}
