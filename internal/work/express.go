package work

import (
	"time"

	"github.com/tidings/tidings/internal/lib/ids"
)

// Reserve readies the rows of new work that is due now, for the caller to store and then to Begin.
// While this process is less than half full, a row is born leased, which saves leasing it and carrying it through the
// queue. The other half is for rows that waited. A row that is stored and never begun falls due when its lease runs out.
func (l *List) Reserve(items ...Item) []Item {
	now := time.Now()
	lease := ids.New()
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range items {
		item := &items[i]
		item.NotBefore = now
		if l.handlers[item.Stage] != nil && !item.Lane.isLarge() && l.places.isRoomy(item.Flow) {
			item.Lease = lease
			item.NotBefore = now.Add(l.lease)
		}
	}
	return items
}

// Begin hands reserved rows, which are now stored, to their handler. Those that were born leased bring what they carry.
func (l *List) Begin(rows ...Item) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, row := range rows {
		if row.Lease == "" {
			l.expect(row.Flow, row.NotBefore)
			continue
		}
		l.occupy(row)
		l.working[row.ticket()] = &held{item: row, until: row.NotBefore}
		l.begun = append(l.begun, row)
	}
	l.nudge()
}

// takeBegun returns what has been begun since the last call, by stage.
func (l *List) takeBegun() (byStage map[Stage][]Item, count int) {
	l.mu.Lock()
	begun := l.begun
	l.begun = nil
	l.mu.Unlock()
	byStage = map[Stage][]Item{}
	for _, item := range begun {
		byStage[item.Stage] = append(byStage[item.Stage], item)
	}
	return byStage, len(begun)
}
