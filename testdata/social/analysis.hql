-- Which kinds of post are liked most, and how old are the people who like them?
SELECT p.category, count(DISTINCT p.post_id) AS posts, count(*) AS likes, round(avg(u.age), 1) AS liker_age
FROM post p
JOIN likes l ON l.post_id = p.post_id
JOIN `user` u ON u.email = l.liker
GROUP BY p.category
ORDER BY likes DESC;
