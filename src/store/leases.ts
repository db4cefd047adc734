import { Repository } from './session.js';

/** One spell of holding a lease. The epoch rises whenever it changes hands, or is given up. */
export interface Tenure {
  name: string;
  epoch: number;
}

export const IN_MS = `clock_timestamp() + ?::int * interval '1 millisecond'`;

/** PostgreSQL only. Every time here is the database's, so the machines' clocks need not agree. */
export class LeaseRepository extends Repository {
  /** Nothing while another holds it. Safe to repeat with the same `holder`, for when an answer was lost. */
  async take(name: string, holder: string, forMs: number): Promise<Tenure | undefined> {
    // Without NOT EXISTS, each look by each standby would lock the holder's row.
    // Setting "name" asks for the strongest lock, which is the only one that `isStillHeld` holds up.
    const [tenure] = await this.session.query<Tenure>(
      `INSERT INTO leases ("name", "holder", "epoch", "expiresAt")
       SELECT ?, ?, 1, ${IN_MS} WHERE NOT EXISTS (
         SELECT 1 FROM leases WHERE "name" = ? AND "holder" <> ? AND "expiresAt" > clock_timestamp())
       ON CONFLICT ("name") DO UPDATE
       SET "name" = excluded."name", "holder" = excluded."holder", "epoch" = leases."epoch" + 1,
         "expiresAt" = excluded."expiresAt"
       WHERE leases."holder" = excluded."holder" OR leases."expiresAt" <= clock_timestamp()
       RETURNING "name", "epoch"`,
      [name, holder, forMs, name, holder],
    );
    return tenure;
  }

  /** Holds up a takeover until the transaction ends, but not a renewal, which a long one would starve. */
  async isStillHeld({ name, epoch }: Tenure): Promise<boolean> {
    const sql = 'SELECT 1 FROM leases WHERE "name" = ? AND "epoch" = ? FOR KEY SHARE';
    return (await this.session.query(sql, [name, epoch])).length > 0;
  }

  async release({ name, epoch }: Tenure): Promise<void> {
    await this.session.execute(
      `UPDATE leases SET "epoch" = "epoch" + 1, "expiresAt" = clock_timestamp() - interval '1 second'
       WHERE "name" = ? AND "epoch" = ?`,
      [name, epoch],
    );
  }
}
