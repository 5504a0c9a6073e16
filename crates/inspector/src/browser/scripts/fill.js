// Prepares a field for `text`. Returns whether the text must still be typed, or why the field can't take it.
(node, text) => {
  const field = node instanceof Element ? node : node.parentElement;
  if (!field?.isConnected) return { Err: "is no longer on the page" };
  if (field.matches(":disabled") || field.readOnly) return { Err: "is disabled or read-only" };
  const set = (value) => {
    // Use the prototype's setter, or React would not notice the change.
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
    if (field.value !== value.toLowerCase() && field.value !== value) {
      return { Err: `is a ${field.type} field and does not take that value` };
    }
    for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, { bubbles: true }));
    return { Ok: false };
  };
  field.focus();
  if (field.matches("select")) {
    const options = [...field.options];
    const option = options.find(({ label, value }) => label === text || value === text);
    return option ? set(option.value) : { Err: `offers only: ${options.map(({ label }) => label).join(", ")}` };
  }
  if (field.matches("input") && /^(color|date.*|month|range|time|week)$/.test(field.type)) return set(text);
  if (!field.matches(":read-write")) return { Err: "takes no text" };
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  return { Ok: true };
};
