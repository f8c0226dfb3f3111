// Numbers, dates and lists, as people read and type them.

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const sentence = (text) => capitalised(text).replace(/([^.?:])$/, "$1.");
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const quoted = (text) => `“${text}”`;
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

export function number(value) {
  if (value > 0 && value < 0.001) return "<0.001";
  return value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 1 ? 3 : 2 });
}

export function money(value) {
  const isWhole = Math.round(value * 100) % 100 === 0;
  return value.toLocaleString("en", { minimumFractionDigits: isWhole ? 0 : 2, maximumFractionDigits: 2 });
}

export function chance(value) {
  if (value < 0.001) return "<0.1%";
  return value > 0.99 ? ">99%" : `${(100 * value).toFixed(value < 0.1 ? 1 : 0)}%`;
}

/** A share of full time, for a field and for a sentence. */
export const inPercent = (value) => Number((100 * value).toFixed(6));
export const share = (value) => `${Number((100 * value).toFixed(1))}%`;

export const day = (iso, parts = { dateStyle: "medium" }) =>
  new Date(iso).toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
export const days = (start, end) => (isDay(start) && isDay(end) ? `${day(start)} – ${day(end)}` : "");
export const isDay = (text) => /^(19|[2-9]\d)\d\d-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text);

/** The number in "1,500", "£ 282.50", "282,5" or "50%". NaN for anything else, such as a range. */
export function parseNumber(text) {
  const bare = text.replace(/[\s\p{Sc}%]/gu, "");
  if (/^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(bare)) return Number(bare.replaceAll(",", ""));
  return /^(\d+([.,]\d*)?|\.\d+)$/.test(bare) ? Number(bare.replace(",", ".")) : NaN;
}

export const splitAt = (mark, text) => text.split(mark).map((item) => item.trim()).filter(Boolean);
