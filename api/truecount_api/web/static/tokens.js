// The tokens that this tab holds. One that can only write is kept apart, so that it never replaces one that reads.

const [READING, WRITING] = ["token", "write token"];

export const token = {
  get: () => sessionStorage.getItem(READING),
  forWriting: () => sessionStorage.getItem(WRITING) ?? token.get(),
  keep(value, roles) {
    if (roles.includes("read")) sessionStorage.setItem(READING, value);
    if (roles.includes("write")) sessionStorage.setItem(WRITING, value);
  },
  forget() {
    sessionStorage.removeItem(READING);
    sessionStorage.removeItem(WRITING);
  },
};

export const bearing = (value) => (value ? { authorization: `Bearer ${value}` } : {});
