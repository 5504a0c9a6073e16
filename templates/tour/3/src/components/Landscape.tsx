/** Scattered by two irrational steps, so that the stars look random and never move. */
const STARS = Array.from({ length: 60 }, (_, index) => ({
  x: `${((index * index * Math.SQRT2 * 100) % 100).toFixed(2)}%`,
  y: `${((index * Math.PI * 17) % 62).toFixed(2)}%`,
  radius: index % 5 === 0 ? 1.3 : 0.7,
}));

/** Dawn in the light theme, and a starry night in the dark one. */
export function Landscape() {
  return (
    <div aria-hidden="true" className="fixed inset-0 -z-10 bg-sky">
      <svg aria-hidden="true" className="absolute size-full fill-star">
        {STARS.map(({ x, y, radius }) => (
          <circle key={`${x} ${y}`} cx={x} cy={y} r={radius} />
        ))}
      </svg>
      <svg
        aria-hidden="true"
        viewBox="0 0 1440 320"
        preserveAspectRatio="xMidYMin slice"
        className="absolute bottom-0 h-[38%] w-full fill-hill"
      >
        <path opacity="0.3" d="M0 70C130 10 250 0 400 60S640 140 820 90 1120-20 1280 30 1400 70 1440 70V320H0Z" />
        <path opacity="0.4" d="M0 130C160 190 300 90 480 120S780 210 980 160 1280 90 1440 150V320H0Z" />
        <path opacity="0.6" d="M0 230C200 170 380 270 640 250S1020 190 1200 220 1380 250 1440 240V320H0Z" />
      </svg>
    </div>
  );
}
