package sqldb

import (
	"sync"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	// A slot has a page of the database, and what SQLite keeps beside it. Larger pages do without one.
	pageSlotBytes = 2048 + 288
	pageSlots     = 4000
)

// reservePageCache gives all of the process's connections one block for their pages, and so bounds their sum.
// Left alone, the driver would round each up to a power of two, which is nearly twice its size.
var reservePageCache = sync.OnceFunc(func() {
	tls := libc.NewTLS()
	defer tls.Close()
	block := libc.Xmalloc(tls, pageSlotBytes*pageSlots)
	arguments := libc.NewVaList(block, int32(pageSlotBytes), int32(pageSlots))
	defer libc.Xfree(tls, arguments)
	// It is refused once any database has been opened. SQLite then works as well, in more memory.
	if sqlite3.Xsqlite3_config(tls, sqlite3.SQLITE_CONFIG_PAGECACHE, arguments) != sqlite3.SQLITE_OK {
		libc.Xfree(tls, block)
	}
})
