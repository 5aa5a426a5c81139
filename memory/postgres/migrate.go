package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reins/reins/memory"
)

// migrations take the tables from one version to the next. One that has been released never changes.
var migrations = []string{`
	CREATE TABLE reins_version (version integer NOT NULL);
	INSERT INTO reins_version VALUES (0);
	CREATE TABLE reins_conversations (
		id      text COLLATE "C" PRIMARY KEY,
		length  bigint NOT NULL DEFAULT 0,
		updated timestamptz NOT NULL DEFAULT now(),
		holder  text,
		expires timestamptz
	);
	CREATE TABLE reins_records (
		conversation text COLLATE "C" REFERENCES reins_conversations ON DELETE CASCADE,
		n            bigint,
		record       text NOT NULL, -- not jsonb, which has no room for \u0000
		PRIMARY KEY (conversation, n)
	)`,
}

// migrate needs no right to create anything once the tables are current.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('reins_version'))`); err != nil { // replicas start together
			return err
		}
		var exists bool
		version := 0
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'reins_version' AND schemaname = current_schema())`).Scan(&exists)
		if err == nil && exists {
			err = tx.QueryRow(ctx, `SELECT version FROM reins_version`).Scan(&version)
		}
		if err != nil {
			return err
		}
		if version < 0 || version > len(migrations) {
			return fmt.Errorf("%w: its tables have version %d, which needs a newer reins", memory.ErrDamaged, version)
		}
		for _, migration := range migrations[version:] {
			if _, err := tx.Exec(ctx, migration+"; UPDATE reins_version SET version = version + 1"); err != nil {
				return err
			}
		}
		return nil
	})
}
