const add = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

export function total(prices) {
  const sum = add(prices);
  if (sum >= 100) return sum - 10;
  return sum;
}

export function label(prices) {
  return prices.length === 1 ? "1 item" : `${prices.length} items`;
}
