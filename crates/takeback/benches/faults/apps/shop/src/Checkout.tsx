import { type SubmitEvent, useState } from "react";
import type { Cart } from "../server/api";
import { call, money } from "./lib";
import { Button, Field } from "./ui";

const steps = [{ title: "Your name" }, { title: "Your address" }, { title: "Review" }];

export function Checkout({ cart, onOrder }: { cart: Cart; onOrder: (cart: Cart) => void }) {
  const [step, setStep] = useState(0);
  const [name, setName] = useState("");
  const [street, setStreet] = useState("");
  const [error, setError] = useState<Error>();
  async function next(event: SubmitEvent) {
    event.preventDefault();
    try {
      if (step === 2) onOrder(await call<Cart>("POST", "/cart/order", { name, street }));
      setStep(step + 1);
    } catch (failure) {
      setError(failure as Error);
    }
  }
  if (step === 3) return <p className="wrap-anywhere">Thank you, {name}. Your tea is on its way.</p>;
  if (cart.lines.length === 0) return <p>Add some tea before you check out.</p>;
  return (
    <form onSubmit={next} className="grid gap-3 wrap-anywhere">
      <h2 className="font-semibold">{`Step ${step + 1} of 3: ${steps[step].title}`}</h2>
      {step === 0 && <Field label="Name" value={name} onChange={(e) => setName(e.target.value)} />}
      {step === 1 && <Field label="Street" value={street} onChange={(e) => setStreet(e.target.value)} />}
      {step === 2 && <p>{`Pay ${money(cart.total)} on delivery to ${street}.`}</p>}
      {error && <p role="alert">{error.message}</p>}
      <Button type="submit">{step === 2 ? "Place order" : "Continue"}</Button>
      {step > 0 && <Button onClick={() => setStep(step - 1)}>Back</Button>}
    </form>
  );
}
