import { useState } from "react";
import { request, send, useAction, useGet } from "../api";
import { Button } from "../Button";
import { Form } from "../Form";
import { Field } from "../fields";
import { Problem } from "../notices";
import { broughtTo, type Place } from "./user";

const ACTIONS = {
  signIn: "Sign in",
  signUp: "Create account",
  link: "Email me a link",
  forgot: "Reset password",
  reset: "Save password",
};
const PROVIDERS: Record<string, string> = { google: "Google", github: "GitHub" };

type Step = keyof typeof ACTIONS;

/** Signing in and up, by password, link or provider, and resetting a password. Use `SignedIn` or `AccountMenu`. */
export function SignIn({ place }: { place: Place }) {
  const [brought, setBrought] = useState(() => broughtTo(place));
  const [step, setStep] = useState<Step>(brought?.has("token") ? "reset" : "signIn");
  const [notice, setNotice] = useState("");
  const providers = useGet<string[]>("/api/auth/providers").data ?? [];
  const back = { callbackURL: location.pathname, errorCallbackURL: `${location.pathname}?sign-in=${place}` };

  function go(next: Step, words = "") {
    if (brought) history.replaceState(history.state, "", location.pathname);
    setBrought(undefined);
    setStep(next);
    setNotice(words);
  }

  async function submit(values: Record<string, string>) {
    if (step === "signIn") return send("POST", "/api/auth/sign-in/email", values);
    if (step === "signUp") return send("POST", "/api/auth/sign-up/email", { ...values, callbackURL: back.callbackURL });
    if (step === "reset") {
      await request("POST", "/api/auth/reset-password", { newPassword: values.password, token: brought?.get("token") });
      return go("signIn", "Your password is changed. Sign in with it.");
    }
    if (step === "link") await request("POST", "/api/auth/sign-in/magic-link", { ...values, ...back });
    else await request("POST", "/api/auth/request-password-reset", { ...values, redirectTo: back.errorCallbackURL });
    go("signIn", `Look for an email to ${values.email}, and open its link.`);
  }

  const leave = useAction(async (provider: string) => {
    location.assign((await request<{ url: string }>("POST", "/api/auth/sign-in/social", { provider, ...back })).url);
  });

  const isNewPassword = step === "signUp" || step === "reset";
  const goTo = (next: Step, words: string) => (
    <Button look="ghost" onClick={() => go(next)}>
      {words}
    </Button>
  );
  return (
    <div className="kit-form">
      {notice && <p role="status">{notice}</p>}
      <Problem
        error={brought?.has("error") ? { message: "That link is too old, or was used already." } : leave.error}
      />
      <Form key={step} action={ACTIONS[step]} onSubmit={submit}>
        {step === "signUp" && <Field label="Name" name="name" autoComplete="name" maxLength={100} required />}
        {step !== "reset" && <Field label="Email" name="email" type="email" autoComplete="email" required />}
        {(step === "signIn" || isNewPassword) && (
          <Field
            label={step === "reset" ? "New password" : "Password"}
            name="password"
            type="password"
            autoComplete={isNewPassword ? "new-password" : "current-password"}
            hint={isNewPassword ? "At least 8 characters." : undefined}
            minLength={isNewPassword ? 8 : undefined}
            required
          />
        )}
      </Form>
      {step === "signIn" ? (
        <>
          {providers.map((provider) => (
            <Button key={provider} disabled={leave.isPending} onClick={() => leave.mutate(provider)}>
              Continue with {PROVIDERS[provider]}
            </Button>
          ))}
          <Button onClick={() => go("signUp")}>I'm new here</Button>
          <div className="flex flex-wrap justify-center text-sm">
            {goTo("forgot", "Forgot password?")}
            {goTo("link", "Use a link instead")}
          </div>
        </>
      ) : (
        goTo("signIn", "Back")
      )}
    </div>
  );
}
