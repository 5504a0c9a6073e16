import { useEffect, useState } from "react";
import { type Day, toDay } from "./days";

/** Today's date, which rolls over if the page stays open past midnight. */
export function useToday(): Day {
  const [today, setToday] = useState(() => toDay(new Date()));
  useEffect(() => {
    const timer = setInterval(() => setToday(toDay(new Date())), 10_000);
    return () => clearInterval(timer);
  }, []);
  return today;
}
