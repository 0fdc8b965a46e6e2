package automation_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidings/tidings/internal/testkit/apptest"
)

// Past its first chunk, a count reads all refusals at once, and renders only people who are unlike those before.
func TestALargeAudienceIsCountedExactly(t *testing.T) {
	const people = 1100
	f := apptest.Start(t, apptest.Setup{})
	var file strings.Builder
	file.WriteString("ID,Name,Email,Room\n")
	for i := range people {
		email, room := fmt.Sprintf("P%d@example.com", i), fmt.Sprint("Room ", i)
		switch i {
		case 7, 1007:
			room = ""
		case 1050:
			email = "p3@example.com"
		}
		fmt.Fprintf(&file, "p%04d,\"Reader\n%d\",%s,%s\n", i, i, email, room)
	}
	f.Import("group=crowd", file.String()).Has(t, "imported", fmt.Sprint(people))
	const optOut = `{"changes": {"category": "announcements", "channel": "email", "enabled": false}}`
	f.Expect(200, "PATCH /v1/recipients/contact/p1010/preferences", optOut)
	f.Expect(201, "POST /v1/suppressions", `{"address": "p1020@example.com"}`)

	c := f.Draft(`{"name": "News", "groups": ["crowd"], "channels": {"email": {
		"subject": "For {{ recipient.name }}", "markdown": "News from {{ recipient.attributes.Room }}"}}}`)
	f.Get(c.Path+"/audience").Has(t,
		"recipients", "1100",
		"messages", "1095",
		"failing", "2",
		"failures.1.name", "Reader\n1007",
		"failures.1.reason", "MISSING_VALUE",
		"outcomes.2.reason", "DUPLICATE_DESTINATION",
		"outcomes.3.reason", "OPTED_OUT",
		"outcomes.4.reason", "SUPPRESSED",
	)
}
