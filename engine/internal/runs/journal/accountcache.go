package journal

// cachedAccounts bounds the cache of a long-lived process.
const cachedAccounts = 1024

// accountCache is the writer's copy of the accounts that it has used. Every request passes through the
// accounts of its session and its day, so a commit that many requests share writes each of those once.
// The writer drops the cache after a rollback, and whenever another process has written.
type accountCache struct {
	known   map[string]account
	changed map[string]bool
}

func newAccountCache() *accountCache {
	return &accountCache{known: map[string]account{}, changed: map[string]bool{}}
}

// get finds nothing in a nil cache.
func (c *accountCache) get(name string) (a account, ok bool) {
	if c != nil {
		a, ok = c.known[name]
	}
	return a, ok
}

// flush writes the accounts that the transaction has changed.
func (c *accountCache) flush(tx *statements) error {
	for name := range c.changed {
		err := tx.exec(`INSERT INTO accounts VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record`, name, record{c.known[name]})
		if err != nil {
			return err
		}
	}
	if clear(c.changed); len(c.known) > cachedAccounts {
		clear(c.known)
	}
	return nil
}

func loadAccount(q *statements, name string) (account, error) {
	a, ok := q.accounts.get(name)
	if ok {
		return a, nil
	}
	_, err := q.row(`SELECT record FROM accounts WHERE name = ?`, name).into(record{&a})
	return a, err
}

// saveAccount takes effect at once for the rest of the transaction, and is written with its commit.
func saveAccount(tx *statements, name string, a account) {
	tx.accounts.known[name], tx.accounts.changed[name] = a, true
}
