package catalog

import (
	"context"
	"slices"

	"github.com/tidings/tidings/internal/access"
)

// CampaignCategory is the category of a campaign that names none.
const CampaignCategory = "announcements"

// Optional returns the channels, by category, on which a business unit sends what its recipients may refuse.
func (c *Catalog) Optional(ctx context.Context, unit string) (map[string][]Channel, error) {
	types, err := c.Types(ctx, access.Installation, unit)
	if err != nil {
		return nil, err
	}
	settings, err := c.store.Settings(ctx, unit)
	optional := map[string][]Channel{CampaignCategory: {Email, InApp, SMS}}
	for _, t := range types {
		if !t.Required && !settings[t.Key].Off {
			optional[t.Category] = slices.Compact(slices.Sorted(slices.Values(append(optional[t.Category], t.Channels.Personal()...))))
		}
	}
	return optional, err
}
