package delivery

import (
	"sync/atomic"
	"time"

	"github.com/tidings/tidings/internal/work"
)

// When a campaign goes as fast as the machine allows, all its senders queue for the processor and the next commit, and
// a notification would queue behind them at each of its steps. So while notifications come, they queue here instead.
const (
	// givingWayFor is how long that lasts after each.
	givingWayFor = 5 * time.Second
	// whileGivingWay is how many senders of campaigns may then be rendering or claiming. Any number may be in a call.
	whileGivingWay = 24
)

// rightOfWay is that of notifications over campaigns.
type rightOfWay struct {
	until  atomic.Int64
	places chan struct{}
}

// note takes each run that begins.
func (w *rightOfWay) note(r *run, now time.Time) {
	if r.item.Lane == work.Transactional || r.item.Lane == work.Urgent {
		w.until.Store(now.Add(givingWayFor).UnixNano())
	}
}

// giveWay waits for a place if the job needs one. A sender that has yet to connect, or has a turn, would keep it too long.
func (s *sender) giveWay(j *job, t *turn) {
	w := &s.distributor.rightOfWay
	if j.rank() != rankCampaign || s.session == nil || t != nil || time.Now().UnixNano() > w.until.Load() {
		return
	}
	select {
	case w.places <- struct{}{}:
		s.hasPlace = true
	case <-s.ctx.Done(): // with the store away, each who has a place would use up the whole grace of a shutdown in turn
	}
}

func (s *sender) leavePlace() {
	if s.hasPlace {
		<-s.distributor.rightOfWay.places
		s.hasPlace = false
	}
}
