import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import * as schema from "./schema";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });

// The database may end a connection at any time, as when it is restored. The pool then opens another,
// but an error that nobody listens for would end the server.
pool.on("error", () => {});
pool.on("connect", (client) => client.on("error", () => {}));

/** For server code only. */
export const db = drizzle(pool, { schema });
