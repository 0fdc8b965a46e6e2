package work

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// limit bounds the items of a lane that one process has out, in all and for one business unit.
type limit struct {
	total, perUnit int
	// batch is how many go to a handler together.
	batch int
}

// In a lane whose batch is one, an item is up to a thousand messages.
var limits = map[Lane]limit{
	Urgent:        {total: 4096, perUnit: 2048, batch: 200},
	UrgentBulk:    {total: 8, perUnit: 3, batch: 1},
	Transactional: {total: 4096, perUnit: 2048, batch: 200},
	Bulk:          {total: 8, perUnit: 3, batch: 1},
	Masses:        {total: 8, perUnit: 3, batch: 1},
	CampaignStart: {total: 8, perUnit: 3, batch: 1},
	Campaign:      {total: 12, perUnit: 3, batch: 1},
	Reminders:     {total: 2000, perUnit: 1200, batch: 400},
	Events:        {total: 1000, perUnit: 600, batch: 200},
	EventBatches:  {total: 48, perUnit: 32, batch: 8},
	Reports:       {total: 4, perUnit: 2, batch: 1},
	Upkeep:        {total: 16, perUnit: 16, batch: 4},
	Webhooks:      {total: 4200, perUnit: 200, batch: 200}, // room for all of 20 endpoints, and for the checks
}

// slowLimit is for the small items of a slow outlet. Each leased row costs a write every few seconds.
var slowLimit = limit{total: 512, perUnit: 64, batch: 64}

// overdraft is how many times its total an outlet may hold, to let in flows that have next to no place.
const overdraft = 4

// isLarge reports whether each item of a lane is a batch of its own.
func (l Lane) isLarge() bool { return limits[l].batch == 1 }

// Outlet is what some lines lead to. They share its places.
type Outlet struct {
	Name string
	// Slow says that it takes items at a limited rate.
	Slow bool
}

// pool is the places of one lane at one outlet. Work that is in no line has the outlet with no name.
type pool struct {
	lane   Lane
	outlet Outlet
}

func (p pool) limit() limit {
	if p.outlet.Slow && !p.lane.isLarge() {
		return slowLimit
	}
	return limits[p.lane]
}

// load is the places that one flow has taken.
type load struct {
	pool  pool
	count int
}

// places counts the items that are out. The list's lock guards it.
type places struct {
	outletOf func(Flow) Outlet
	loads    map[Flow]load
	taken    map[pool]int
}

func (p *places) loadOf(flow Flow) load {
	if known, ok := p.loads[flow]; ok {
		return known
	}
	if flow.Line == "" {
		return load{pool: pool{lane: flow.Lane}}
	}
	return load{pool: pool{lane: flow.Lane, outlet: p.outletOf(flow)}}
}

// add takes places, or with a negative count frees them.
func (p *places) add(flow Flow, count int) {
	own := p.loadOf(flow)
	own.count += count
	p.loads[flow] = own
	p.taken[own.pool] += count
	if own.count == 0 {
		delete(p.loads, flow)
	}
	if p.taken[own.pool] == 0 {
		delete(p.taken, own.pool)
	}
}

// room returns how many more places a flow may take.
func (p *places) room(flow Flow) int {
	own := p.loadOf(flow)
	most, taken := own.pool.limit(), p.taken[own.pool]
	room := min(most.total-taken, most.perUnit-own.count)
	if flow.Line != "" && taken < overdraft*most.total {
		// Places at an outlet may not come free for minutes, and a business unit must not wait so long for its turn.
		least := max(1, most.batch/8)
		room = max(room, least-own.count)
	}
	return min(room, most.batch)
}

// isRoomy reports whether new work may pass the ready list by. Half of the places are kept for rows that waited.
func (p *places) isRoomy(flow Flow) bool {
	own := p.loadOf(flow)
	most := own.pool.limit()
	return 2*own.count < most.perUnit && 2*p.taken[own.pool] < most.total
}

// LeadLines says where lines lead. It must be called before Run.
func (l *List) LeadLines(outletOf func(Flow) Outlet) { l.places.outletOf = outletOf }

// StepInto gives an item that is in a handler a place in each of some lines, for its own, if they all have room to
// spare. That saves giving it rows there. The caller must call leave once the item no longer waits in them.
func (l *List) StepInto(item Item, lines []Flow) (leave func(), stepped bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, isOurs := l.out[item.ticket()]; !isOurs {
		return nil, false // its place is with the process that leased it
	}
	if slices.ContainsFunc(lines, func(line Flow) bool { return !l.places.isRoomy(line) }) {
		return nil, false
	}
	for _, line := range lines {
		l.places.add(line, 1)
	}
	l.release(item.ticket())
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, line := range lines {
			l.places.add(line, -1)
		}
		l.nudge()
	}, true
}

// ShutsOut reports whether a flow's places are in the way of another that is due and has none.
func (l *List) ShutsOut(flow Flow) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	own, now := l.places.loadOf(flow).pool, time.Now()
	if l.places.taken[own] < overdraft*own.limit().total {
		return false
	}
	for other, at := range l.due {
		if theirs := l.places.loadOf(other); theirs.count == 0 && theirs.pool == own && !at.After(now) {
			return true
		}
	}
	return false
}

// wanted shares the free places among the flows that are due, the least served first.
// It also returns when the next flow falls due, if that is before next.
func (l *List) wanted(now, next time.Time) (map[Flow]int, time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	inTurn := slices.SortedFunc(maps.Keys(l.due), func(a, b Flow) int {
		return cmp.Or(l.places.loads[a].count-l.places.loads[b].count, l.served[a].Compare(l.served[b]))
	})
	wanted := map[Flow]int{}
	for _, flow := range inTurn {
		if at := l.due[flow]; at.After(now) {
			next = Earlier(next, at)
			continue
		}
		if room := l.places.room(flow); room > 0 {
			wanted[flow] = room
			l.places.add(flow, room)
			delete(l.due, flow)
			l.nudge() // places that this flow leaves unused go to the next
		}
	}
	for flow, room := range wanted {
		l.places.add(flow, -room)
	}
	return wanted, next
}
