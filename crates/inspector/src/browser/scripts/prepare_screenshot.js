// Prepares the page for a screenshot: waits for its fonts, and finishes short animations.
(async () => {
  await Promise.race([document.fonts.ready, new Promise((resolve) => setTimeout(resolve, 1000))]);
  for (const animation of document.getAnimations()) {
    // Longer ones are part of what the page shows, such as a timer's bar.
    if (animation.playbackRate > 0 && animation.effect?.getComputedTiming().endTime <= 1500) animation.finish();
  }
})();
