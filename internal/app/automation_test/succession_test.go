package automation_test

import (
	"fmt"
	"testing"

	"github.com/tidings/tidings/internal/testkit/apptest"
)

func TestTheNextAtASharedAddressGetsTheCampaign(t *testing.T) {
	const home, first = `{"email": "home@example.com"}`, "/v1/recipients/account/1"
	for reason, drop := range map[string]func(f *apptest.Fixture){
		"skipped OPTED_OUT": func(f *apptest.Fixture) {
			f.Put(first, `{"email": "earlier@example.com"}`)
			f.Expect(200, "PATCH "+first+"/preferences", `{"changes": {"category": "announcements", "channel": "email", "enabled": false}}`)
			f.Put(first, home)
		},
		"skipped RECIPIENT_NOT_FOUND": func(f *apptest.Fixture) { f.Expect(204, "DELETE "+first, "") },
		"cancelled ERASED":            func(f *apptest.Fixture) { f.Expect(200, "POST "+first+"/erase", "") },
	} {
		t.Run(reason, func(t *testing.T) {
			f := apptest.Start(t, apptest.Setup{})
			for _, id := range []string{"1", "2", "3", "4"} {
				f.Put("/v1/recipients/account/"+id, home)
			}
			c := f.Draft(
				`{"name": "N", "to": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}], "channels": {"email": {"subject": "s", "text": "t"}}}`,
			)
			lift := f.Hold()
			c.Do("send")
			f.Await(1, "reason=HELD")
			c.Until("sections.recipients.status", "ready")
			f.Put("/v1/recipients/account/2", `{"email": "home@example.com", "active": false}`)
			drop(f)
			lift()
			f.AwaitIdle()
			c.Until("status", "completed").Has(t, "counts.sent_to_provider", "1", "total", "4")
			apptest.SameSet(
				t,
				apptest.Outcomes(f.Messages("")),
				"1 "+reason,
				"2 skipped RECIPIENT_INACTIVE",
				"3 sent_to_provider",
				"4 skipped DUPLICATE_DESTINATION",
			)
			f.ExpectMailTo("home")
		})
	}
}

func TestTheNextAtASharedAddressMayBeInALaterChunk(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	f.Expect(
		200,
		"PATCH /v1/recipients/account/ann/preferences",
		`{"changes": {"category": "announcements", "channel": "email", "enabled": false}}`,
	)
	f.Put("/v1/recipients/account/ann", `{"email": "home@example.com"}`)
	f.Put("/v1/recipients/account/zed", `{"email": "home@example.com"}`)
	to := `{"id": "ann"}, {"id": "zed"}`
	for i := range 1000 {
		to += fmt.Sprintf(`, {"id": "gone%d"}`, i)
	}
	c := f.Draft(`{"name": "N", "to": [` + to + `], "channels": {"email": {"subject": "s", "text": "t"}}}`)
	f.Get(c.Path+"/audience").Has(t, "messages", "1")
	c.Do("send")
	c.Until("status", "completed").Has(t, "counts.sent_to_provider", "1")
	f.ExpectMailTo("home")
}

func TestSomeoneWhoseMessageFailsLeavesTheirAddressToTheNext(t *testing.T) {
	f := apptest.Start(t, apptest.Setup{})
	for id, attributes := range map[string]string{"1": `{}`, "2": `{"plan": "gold"}`, "3": `{}`} {
		f.Put("/v1/recipients/account/"+id, `{"email": "home@example.com", "attributes": `+attributes+`}`)
	}
	c := f.Draft(`{"name": "N", "to": [{"id": 1}, {"id": 2}, {"id": 3}],
		"channels": {"email": {"subject": "s", "text": "{{ recipient.attributes.plan }}"}}}`)
	f.Get(c.Path+"/audience").Has(t, "messages", "1", "failing", "1")
	c.Do("send")
	c.Until("status", "completed")
	apptest.SameSet(t, apptest.Outcomes(f.Messages("")),
		"1 failed MISSING_VALUE", "2 sent_to_provider", "3 skipped DUPLICATE_DESTINATION")
	f.ExpectMailTo("home")
}
