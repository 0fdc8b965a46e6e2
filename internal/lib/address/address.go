// Package address checks the places that a message names: email addresses, phone numbers or links.
//
// It brings an address to one spelling, and tells which links are safe to open.
package address

import (
	"errors"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/net/idna"
)

// The limits of RFC 5321, in bytes.
const (
	maxLocalPart = 64
	maxEmail     = 254
)

var errNotEmail = errors.New("is not an email address such as name@example.com")

// Email returns a bare address with its domain in lower-case ASCII.
// The local part keeps its case, which only the receiving server may interpret.
func Email(text string) (string, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxEmail {
		return "", errors.New("is longer than an email address may be (254 bytes)")
	}
	local, domain, found := strings.Cut(text, "@")
	if !found || !isDotAtom(local) {
		return "", errNotEmail
	}
	if len(local) > maxLocalPart {
		return "", errors.New("has more than 64 bytes before the @")
	}
	var err error
	if !isPlainDomain(domain) {
		domain, err = idna.Lookup.ToASCII(domain)
	}
	if err != nil || !isDotAtom(domain) || len(local)+1+len(domain) > maxEmail {
		return "", errNotEmail
	}
	return local + "@" + domain, nil
}

// isPlainDomain spares nearly every address the tables of IDNA.
func isPlainDomain(domain string) bool {
	return !strings.ContainsFunc(
		domain,
		func(r rune) bool { return r != '.' && (r < 'a' || r > 'z') && (r < '0' || r > '9') },
	)
}

func isDotAtom(text string) bool {
	previous := '.'
	for _, r := range text {
		if r == '.' && previous == '.' || r != '.' && isSpecial(r) {
			return false
		}
		previous = r
	}
	return previous != '.'
}

func isSpecial(r rune) bool {
	if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
		return false
	}
	return r == ' ' || r == unicode.ReplacementChar || !unicode.IsPrint(r) || strings.ContainsRune(`()<>[]:;@\,"`, r)
}

// Mailbox reads a sender such as "Sunny Days <hello@example.com>".
func Mailbox(text string) (mail.Address, error) {
	parsed, err := mail.ParseAddress(text)
	if err != nil {
		return mail.Address{}, errors.New(
			`is not a sender such as "Sunny Days <hello@example.com>"; put a name with commas in double quotes`,
		)
	}
	parsed.Address, err = Email(parsed.Address)
	return *parsed, err
}

// ErrNoCountry is the error of a local number where no country is set. It names the setting as the console does.
var ErrNoCountry = errors.New(`has no country code: write it like +12025550142, ` +
	`or set the business unit's "Country of phone numbers" (region)`)

// Phone returns a number in E.164. Region, such as US, is needed when it has no country code.
func Phone(text, region string) (string, error) {
	if !slices.Contains(phoneLabels, labelOf(text)) {
		return "", errors.New(
			"is not a phone number such as +12025550142: give the number alone, with no service before it",
		)
	}
	number, err := phonenumbers.Parse(text, region)
	if errors.Is(err, phonenumbers.ErrInvalidCountryCode) && region == "" && !strings.Contains(text, "+") {
		return "", ErrNoCountry
	}
	// Length is checked rather than allocation, as new ranges open faster than releases are installed.
	if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return "", errors.New("is not a phone number such as +12025550142")
	}
	return phonenumbers.Format(number, phonenumbers.E164), nil
}

// Region returns the code of a country for which phone numbers can be read.
func Region(text string) (string, error) {
	region := strings.ToUpper(text)
	if !phonenumbers.GetSupportedRegions()[region] {
		return "", errors.New("is not a two-letter country code such as US")
	}
	return region, nil
}

// Either reads an email address or a phone number.
func Either(text, region string) (string, error) {
	if strings.Contains(text, "@") || !strings.ContainsAny(text, "0123456789") {
		return Email(text)
	}
	return Phone(text, region)
}

// InQuery spells an address that is searched for, in which a plus sign that was not escaped has become a space.
func InQuery(text string) string {
	if email, err := Email(strings.ReplaceAll(strings.TrimSpace(text), " ", "+")); err == nil {
		return email
	} else if phone, err := Phone("+"+strings.TrimLeft(text, " +"), ""); err == nil {
		return phone
	}
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

// phoneLabels are the words before a number that leave it one for SMS. The parser would skip any, whatsapp: too.
var phoneLabels = []string{"", "tel", "telephone", "sms", "phone", "ph", "mobile", "mob", "m", "cell", "đt", "sđt"}

// labelOf returns the letters before the first digit, in lower case.
func labelOf(text string) string {
	var label strings.Builder
	for _, r := range text {
		if unicode.IsDigit(r) {
			break
		}
		if unicode.IsLetter(r) {
			label.WriteRune(unicode.ToLower(r))
		}
	}
	return label.String()
}

// Written spells a mailbox for people to read, as Mailbox takes it. It is empty for the zero address.
func Written(mailbox mail.Address) string {
	name := mailbox.Name
	if name == "" {
		return mailbox.Address
	}
	if strings.ContainsAny(name, `()<>[]:;@\,"`) {
		name = `"` + quoting.Replace(name) + `"`
	}
	return name + " <" + mailbox.Address + ">"
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
