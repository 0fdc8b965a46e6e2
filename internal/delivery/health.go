package delivery

import (
	"slices"
	"time"

	"github.com/tidings/tidings/internal/allowance"
	"github.com/tidings/tidings/internal/catalog"
)

// Health is how one provider is doing, as any process sees it.
type Health struct {
	Name          string            `json:"name"`
	Kind          string            `json:"kind"`
	Channels      []catalog.Channel `json:"channels"`
	BusinessUnits []string          `json:"businessUnits,omitempty"`
	RateLimit     *allowance.Rate   `json:"rateLimit,omitempty"`
	Failover      string            `json:"failover,omitempty"`
	Available     bool              `json:"available"`
	DownSince     time.Time         `json:"downSince,omitzero"`
	Detail        string            `json:"detail,omitempty"`
}

// Serves reports whether the provider is one for a business unit.
func (h Health) Serves(unit string) bool {
	return len(h.BusinessUnits) == 0 || slices.Contains(h.BusinessUnits, unit)
}

// Providers reports on every provider.
func (d *Distributor) Providers() []Health {
	all := make([]Health, len(d.stations))
	for i, s := range d.stations {
		all[i] = s.sharedHealth()
	}
	return all
}

func (s *station) health() Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Health{
		Name: s.route.Name, Kind: s.route.Kind, Channels: s.route.Channels, BusinessUnits: s.route.BusinessUnits,
		RateLimit: s.route.RateLimit, Failover: s.route.Failover,
		Available: s.downSince.IsZero(), DownSince: s.downSince, Detail: s.outage,
	}
}
