// The tables as the code sees them, written with drizzle-orm/pg-core and exported from here.
// Each change here needs a new file in migrations/ that makes the same change to the database.
export {};
