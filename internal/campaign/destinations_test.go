package campaign

import (
	"slices"
	"testing"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

func TestPeopleWhoShareADestinationAreDuplicatesOnThatChannelAlone(t *testing.T) {
	campaign := &Campaign{Channels: []catalog.Channel{catalog.Email, catalog.SMS}}
	byAddress := &audience{Campaign: campaign, taken: notify.NewDestinations()}
	byRecipient := &audience{Campaign: campaign}
	for _, c := range []struct {
		target plan.Target
		want   []catalog.Channel
	}{
		{plan.Target{Email: "ann@example.com", Skip: "RECIPIENT_INACTIVE"}, nil}, // who takes nobody's place
		{plan.Target{Email: "ann@example.com", Phone: "+12025550101"}, nil},
		{plan.Target{Email: "ANN@example.com", Phone: "+12025550102"}, []catalog.Channel{catalog.Email}},
		{plan.Target{Email: "bob@example.com", Phone: "+12025550101"}, []catalog.Channel{catalog.SMS}},
		{plan.Target{}, nil},
		{plan.Target{}, nil}, // no address is not a shared one
	} {
		willFail := func(catalog.Channel) bool { return false }
		if got := byAddress.take(&c.target, willFail); !slices.Equal(got, c.want) {
			t.Errorf("%q, %q is a duplicate on %v, want %v", c.target.Email, c.target.Phone, got, c.want)
		}
		if got := byRecipient.take(&c.target, willFail); got != nil {
			t.Errorf("without dedupe, %q is a duplicate on %v", c.target.Email, got)
		}
	}
}
