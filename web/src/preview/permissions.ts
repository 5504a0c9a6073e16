/** For an iframe. The app in it may do all that a page does, except navigate the builder away. */
export const APP_PERMISSIONS = {
  sandbox: "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads",
  allow: "clipboard-write; fullscreen",
};
