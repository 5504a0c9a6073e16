import { Component, type ReactNode } from "react";

/** Shows `fallback` when its children throw, as lazy ones do if the server is away when they are first needed. */
export class Boundary extends Component<{ fallback: ReactNode; children: ReactNode }> {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
