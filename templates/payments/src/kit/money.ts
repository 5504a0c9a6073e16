// Amounts are whole numbers of a currency's smallest unit, as Stripe counts it. For a few, such as ISK, `Intl` differs.
const NO_DECIMALS = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf".split(" ");
const THREE_DECIMALS = "bhd jod kwd omr tnd".split(" ");

/** `formatMoney(1500, "eur")` is "€15.00". */
export function formatMoney(amount: number, currency: string, locale?: string): string {
  const code = currency.toLowerCase();
  const units = NO_DECIMALS.includes(code) ? 1 : THREE_DECIMALS.includes(code) ? 1000 : 100;
  return new Intl.NumberFormat(locale, { style: "currency", currency }).format(amount / units);
}
